//! Barriers and fences. Each orders every kind of memory, whichever kind its name has.

[__op("barrier")] void AllMemoryBarrierWithGroupSync();
[__op("barrier")] void DeviceMemoryBarrierWithGroupSync();
[__op("barrier")] void GroupMemoryBarrierWithGroupSync();

[__op("fence")] void AllMemoryBarrier();
[__op("fence")] void DeviceMemoryBarrier();
[__op("fence")] void GroupMemoryBarrier();

// The lanes meet at the ballot, which is always true; the branch keeps it between the fences.
void AllMemoryBarrierWithWaveSync()
{
    AllMemoryBarrier();
    if (WaveActiveAnyTrue(true))
        AllMemoryBarrier();
}

void GroupMemoryBarrierWithWaveSync() { AllMemoryBarrierWithWaveSync(); }
void AllMemoryBarrierWithWaveMaskSync(WaveMask mask) { AllMemoryBarrierWithWaveSync(); }
void GroupMemoryBarrierWithWaveMaskSync(WaveMask mask) { AllMemoryBarrierWithWaveSync(); }
void WaveMaskSharedSync(WaveMask mask) { AllMemoryBarrierWithWaveSync(); }
