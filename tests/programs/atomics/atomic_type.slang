// Each operation gives the value that it found, and the operators give the new one.
// run: --groups 1 --zeros cells=1 --zeros out=16
// expect out = [3, 8, 6, 9, 4, 7, 5, 1, 20, 20, 30, 31, 35, 36, 36, 35]
struct Cell { float padding; Atomic<int> value; };

RWStructuredBuffer<Cell> cells;
RWStructuredBuffer<int> out;
groupshared Atomic<int> count;

[numthreads(1, 1, 1)]
void main()
{
    cells[0].value.store(3);
    out[0] = cells[0].value.add(5);
    out[1] = cells[0].value.sub(2);
    out[2] = cells[0].value.max(9);
    out[3] = cells[0].value.min(4);
    out[4] = cells[0].value.or(3);
    out[5] = cells[0].value.and(13);
    out[6] = cells[0].value.xor(4);
    out[7] = cells[0].value.exchange(20, MemoryOrder.SeqCst);
    out[8] = cells[0].value.compareExchange(0, 99);
    out[9] = cells[0].value.compareExchange(20, 30);
    count = cells[0].value.load();
    out[10] = count.increment();
    out[11] = count.decrement();
    out[12] = count += 5;
    out[13] = ++count;
    out[14] = count--;
    out[15] = count.load();
}
