//! Prints an array as nested lists, with a line for each row.

void __printElement<T : __BuiltinType>(T x) {
    if (T is bool) {
        if (x)
            printf("true");
        else
            printf("false");
    } else if (T is __BuiltinFloatingPointType)
        printf("%g", x);
    else if (T is __BuiltinSignedIntegerType)
        printf("%lld", int64_t(x));
    else
        printf("%llu", uint64_t(x));
}

void __printElement<T : __BuiltinType, let N : int>(vector<T, N> x) {
    printf("(");
    for (int k = 0; k < N; k++) {
        if (k > 0)
            printf(", ");
        __printElement(x[k]);
    }
    printf(")");
}

void __printList<T, let R : int>(NDArray<T, R> a, int depth) {
    printf("[");
    for (__Size i = 0; i < __shape(a).at[0]; i++) {
        if (R == 1) {
            if (i > 0)
                printf(", ");
            __printElement(__get(a, __axes(i)));
        } else {
            if (i > 0)
                printf(",\n");
            for (int k = 0; i > 0 && k < depth; k++)
                printf(" ");
            __printList(__section(a, 0, i), depth + 1);
        }
    }
    printf("]");
}

void print<T, let R : int>(NDArray<T, R> a) {
    if (R == 0)
        __printElement(flatten(a)[0]);
    else
        __printList(stored(a), 1);
    printf("\n");
}

void print<T : __BuiltinType>(T x) {
    __printElement(x);
    printf("\n");
}

void print<T : __BuiltinType, let N : int>(vector<T, N> x) {
    __printElement(x);
    printf("\n");
}
