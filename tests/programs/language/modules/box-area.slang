implementing shapes;

extension geometry.Box
{
    public int area() { return product(width, height); }
}
