struct Node { Node children[2]; } // error: `Node` contains itself
struct Growing<T> { Growing<Growing<T>> inner; } // error: `Growing` contains itself
interface ILoop : ILoop {} // error: `ILoop` is defined in terms of itself
typedef Second First; // error: `First` is defined in terms of itself
typedef First Second;
static const int SIZE = SIZE + 1; // error: `SIZE` is defined in terms of itself
static int values[SIZE];
