//! Arrays whose sizes all fit in 31 bits. A program that meets a larger one is compiled again, wide.

typealias __Size = int;
typealias __UnsignedSize = uint;

[ForceInline] __Size __toSize(int64_t size) {
    if (size > int.maxValue)
        __tooWide("the size $ needs more than 31 bits", size);
    return int(size);
}

// An index that no size reaches stays one.
[ForceInline] __Size __toIndex(int64_t index) { return uint64_t(index) > uint64_t(int.maxValue) ? -1 : int(index); }

[ForceInline] int __toInt(__Size size) { return size; }
