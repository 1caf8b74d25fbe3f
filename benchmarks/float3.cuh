// The arithmetic on float3 that CUDA C++ leaves to its users.

inline __device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline __device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline __device__ float3 operator/(float3 a, float3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
inline __device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
inline __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline __device__ float length(float3 a) { return sqrtf(dot(a, a)); }
inline __device__ float3 normalize(float3 a) { return a * rsqrtf(dot(a, a)); }
inline __device__ float mix(float a, float b, float t) { return a + (b - a) * t; }
