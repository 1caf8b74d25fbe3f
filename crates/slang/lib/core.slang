//! What every program may need: casts, `select`, `printf` and `assert`.

// The same bytes as another type. Any that the value lacks are zero.
T bit_cast<T, U>(U value);
T reinterpret<T, U>(U value);

[__elementwise] T __realCast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
[__elementwise] T __intCast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
[__elementwise] T __int_cast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
[__elementwise] T __floatCast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
[__elementwise] T floatCast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
[__elementwise] T __arithmetic_cast<T : __BuiltinType, U : __BuiltinType>(U value) { return T(value); }
T __slang_noop_cast<T, U>(U value) { return reinterpret<T>(value); }

int16_t __floatAsInt(half value) { return bit_cast<int16_t>(value); }
int __floatAsInt(float value) { return bit_cast<int>(value); }
int64_t __floatAsInt(double value) { return bit_cast<int64_t>(value); }

int __sizeOf<T>() { return sizeof(T); }
int __sizeOf<T>(T value) { return sizeof(T); }
int __alignOf<T>() { return alignof(T); }
int __alignOf<T>(T value) { return alignof(T); }

// `%` of floats.
T __remainder<T>(T a, T b) { return fmod(a, b); }

[__op("select")] T select<T>(bool condition, T ifTrue, T ifFalse);
[__elementwise] [__op("select")] T select<T : __BuiltinType>(bool condition, T ifTrue, T ifFalse);

void printf<each T>(String format, expand each T values);
int getStringHash(String text);

void __assert(bool condition, String message);
void assert(bool condition, String message = "") { __assert(condition, message); }
void static_assert(bool condition, String message = "");

// The size that `[numthreads]` gives.
int3 WorkgroupSize();

// A value of the interface `T`, from the id of a conformance and the bytes of its type.
T createDynamicObject<T, U>(uint id, U data);
T createDynamicObject<T>(uint id) { return createDynamicObject<T, uint>(id, 0); }

// These tell other compilers what this one finds out itself, or has no need to know.
T NonUniformResourceIndex<T>(T index) { return index; }
T nonuniform<T>(T value) { return value; }
T asDynamicUniform<T>(T value) { return value; }
T detach<T>(T value) { return value; }
void unused<T>(T value) {}
void unmodified<T>(inout T value) {}
