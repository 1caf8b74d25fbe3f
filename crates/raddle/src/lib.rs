//! A compiler that runs data-parallel programs on every core and SIMD lane.
