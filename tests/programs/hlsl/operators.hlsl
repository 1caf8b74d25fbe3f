// run: --threads 1 --zeros results=13
// expect results = [-5, 10, 1, 2, 11, 5, 3, 5, 1, 20, 4, 6, 1]
RWStructuredBuffer<float> results;

struct Complex
{
    float re, im;

    Complex operator*(Complex other)
    {
        Complex product = { re * other.re - im * other.im, re * other.im + im * other.re };
        return product;
    }

    Complex operator-() { return (Complex)float2(-re, -im); }
    bool operator==(Complex other) { return re == other.re && im == other.im; }
    float operator[](int index) { return index == 0 ? re : im; }
    float operator()(float scale, float offset) { return re * scale + offset; }
    operator float() { return sqrt(re * re + im * im); }
    operator int2() { return int2(re, im); }

    static int made;
    static const int parts;
    void conjugate();
};

int Complex::made = 20;
const int Complex::parts = 4;
void Complex::conjugate() { this.im = -im; }

template<typename T> struct Box
{
    T value;
    template<typename U> Box operator+(U more) { Box sum = { value + more }; return sum; }
    operator bool() { return value != 0; }
};

[numthreads(1, 1, 1)]
void main()
{
    Complex a = { 1, 2 }, b = { 3, 4 };
    Complex product = a * b;
    float size = b;
    Box<int> box = { 2 };
    Complex mirrored = -a;
    mirrored.conjugate();
    float found[] = {
        product.re, product.im, a == a, a[1], b(3, 2), (float)b, ((int2)b).x, size,
        mirrored.im == 2, Complex::made, Complex::parts, (box + 4).value, box ? 1 : 0
    };
    for (int i = 0; i < 13; i++)
        results[i] = found[i];
}
