// Products of stacks of matrices, and gathers by indices with several axes, as in NumPy.
import arrays;

// run: --entry products --set a=[[[0,1,2],[3,4,5]],[[6,7,8],[9,10,11]]] --set b=[[[0,1],[2,3],[4,0]],[[1,2],[3,4],[0,1]]]
// expect both = [10, 3, 28, 15, 27, 48, 39, 69]
// expect left = [3, 6, 15, 27, 27, 48, 39, 69]
// expect right = [46, 27, 64, 39, 27, 48, 39, 69]
// run: --entry products --set a=[[[1]],[[2]],[[3]]] --set b=[[[1]],[[2]]]
// fails: the shapes (3, 1, 1) and (2, 1, 1) cannot be multiplied
export void products(NDArray<int, 3> a, NDArray<int, 3> b, out NDArray<int, 3> both, out NDArray<int, 3> left, out NDArray<int, 3> right)
{
    both = matmul(a, b);
    left = matmul(a, b.row(1));
    right = matmul(a.row(1), b);
}

// run: --entry lookups --set indices=[[2,0],[1,1]]
// expect elements = [50, 10, 30, 30]
// expect rows = [40, 50, 0, 10, 20, 30, 20, 30]
export void lookups(NDArray<uint8_t, 2> indices, out NDArray<int, 2> elements, out NDArray<int, 3> rows)
{
    let table = reshape(10 * iota(6), 3, 2);
    elements = gather(table.column(1), indices);
    rows = gather(table, indices);
}
