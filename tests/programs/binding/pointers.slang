// A pointer is bound as a buffer is, also inside a struct or another buffer.
// run: --groups 1 --zeros sum=1 --zeros rows=2 --set 'rows[0].values=[100]' --set 'rows[1].values=[1000, 2000]'
// set first = {"count": 2, "values": [1, 2]}
// expect sum = [2103]
// expect first.values = [1, 2]
// run: --zeros sum=1 --zeros rows=2 --set first.count=0
// fails: give it `--in first.values=FILE`
struct Row { int count; int* values; }

uniform Row first;
uniform int* sum;
StructuredBuffer<Row> rows;

[numthreads(1, 1, 1)]
void main()
{
    for (int i = 0; i < first.count; i++)
        *sum += first.values[i];
    *sum += rows[0].values[0] + rows[1].values[1];
}
