// Barriers in callees, under a `switch`, `continue` and `break` that the whole group takes together.
// Variables and a local array keep their values across them.
// run: --groups 3 --zeros out=108
// expect out = [4, 1005, 2006, 3007, 8, 1009, 2010, 3011, 12, 1013, 2014, 3015, 16, 1017, 2018, 3019, 20,
//     1021, 2022, 3023, 24, 1025, 2026, 3027, 28, 1029, 2030, 3031, 32, 1033, 2034, 3035, 0,
//     1001, 2002, 3003, 43, 1044, 2045, 3046, 47, 1048, 2049, 3050, 51, 1052, 2053, 3054,
//     55, 1056, 2057, 3058, 59, 1060, 2061, 3062, 63, 1064, 2065, 3066, 67, 1068, 2069,
//     3070, 71, 1036, 2037, 3038, 39, 1040, 2041, 3042, 76, 1077, 2078, 3079, 80, 1081,
//     2082, 3083, 84, 1085, 2086, 3087, 88, 1089, 2090, 3091, 92, 1093, 2094, 3095, 96,
//     1097, 2098, 3099, 100, 1101, 2102, 3103, 104, 1105, 2106, 3107, 72, 1073, 2074, 3075]
RWStructuredBuffer<uint> out;
groupshared uint tile[36];

[noinline] void rotate(inout uint value, uint i, uint by)
{
    if (by == 0)
        return;
    tile[i] = value;
    GroupMemoryBarrierWithGroupSync();
    value = tile[(i + by) % 36];
    GroupMemoryBarrierWithGroupSync();
}

[numthreads(36, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex, uint group : SV_GroupID)
{
    uint kept[4] = { 0, 0, 0, 0 };
    kept[i % 4] = i % 4 * 1000;
    uint value = id;
    switch (group)
    {
    case 0:
        rotate(value, i, 1);
        break;
    case 1:
        rotate(value, i, 2);
    default:
        rotate(value, i, 3);
    }
    for (uint k = 0; k < 9; k++)
    {
        if (k == group)
            continue;
        if (k == 3)
            break;
        rotate(value, i, k);
    }
    out[id] = value + kept[id % 4];
}
