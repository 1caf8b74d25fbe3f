//! Arrays with 64-bit sizes.

typealias __Size = int64_t;
typealias __UnsignedSize = uint64_t;

[ForceInline] __Size __toSize(int64_t size) { return size; }

[ForceInline] __Size __toIndex(int64_t index) { return index; }

[ForceInline] int __toInt(__Size size) {
    if (size > int.maxValue)
        __fail("$ does not fit in an `int`: take a size from `size64`", size);
    return int(size);
}
