//! The simulator's own tests. Expected values are worked out from NVIDIA's documents.

use crate::JUNK;
use crate::driver::{Driver, Outcome, Shape};

const SHAPE: Shape = Shape { groups: [1; 3], threads: [4, 1, 1], shared_bytes: 16 };

/// `%rd0` is the address of a buffer, `%r0` the thread's index, and `%p0` whether that is odd.
fn module(body: &str) -> String {
    format!(
        ".version 7.0 .target sm_70 .address_size 64
        .extern .shared .align 16 .b8 tile[];
        .visible .entry main(.param .u64 out) .maxntid 64 {{
            .local .align 4 .b8 own[16];
            .reg .pred %p<2>; .reg .b32 %r<3>; .reg .b64 %rd<2>;
            ld.param.b64 %rd0, [out]; mov.u32 %r0, %tid.x;
            and.b32 %r1, %r0, 1; setp.ne.b32 %p0, %r1, 0;
            {body}
            ret;
        }}"
    )
}

fn opened() -> Driver {
    let mut driver = Driver::default();
    driver.start(0).unwrap();
    let context = driver.retain(0).unwrap();
    driver.push(context).unwrap();
    driver
}

/// The four words of the buffer, after a launch.
fn launch(body: &str, shape: Shape) -> Outcome<[u32; 4]> {
    let mut driver = opened();
    let (kernel, out) = (driver.load(&module(body))?, driver.allocate(16)?);
    driver.launch(kernel, shape, |_, param| param.copy_from_slice(&out.to_le_bytes()))?;
    let (words, _) = driver.copied("download", out, 16)?.as_chunks();
    Ok([0, 1, 2, 3].map(|at| u32::from_le_bytes(words[at])))
}

/// What each of four threads leaves in `%r2`.
fn results(body: &str) -> [u32; 4] {
    let store = "mad.wide.u32 %rd1, %r0, 4, %rd0; st.global.b32 [%rd1], %r2;";
    launch(&format!("{body} {store}"), SHAPE).unwrap()
}

#[test]
fn instructions_keep_to_their_definitions_at_the_edges() {
    for (body, expected) in [
        ("shl.b32 %r2, 1, 32;", 0),
        ("shr.s32 %r2, -8, 99;", u32::MAX),
        ("shr.u32 %r2, -8, 1;", 0x7fff_fffc),
        ("shf.l.wrap.b32 %r2, 0x80000000, 1, 33;", 3),
        ("shf.r.clamp.b32 %r2, 5, 7, 33;", 7),
        ("mul.hi.s32 %r2, -2, 3;", u32::MAX),
        ("mul.hi.u64 %rd1, -1, -1; cvt.u32.u64 %r2, %rd1;", 0xffff_fffe),
        ("bfe.s32 %r2, 0x80000000, 30, 8;", 0xffff_fffe),
        ("bfe.u32 %r2, -1, 30, 8;", 3),
        ("bfi.b32 %r2, 0, -1, 28, 8;", 0x0fff_ffff),
        ("prmt.b32 %r2, 0x11223380, 0x44, 0x8431U;", 0xff44_1133),
        ("clz.b32 %r2, 0;", 32),
        ("cvt.s32.s8 %r2, 0x180;", 0xffff_ff80),
        ("st.local.b8 [own], 0x80; ld.local.s8 %r2, [own];", 0xffff_ff80),
        ("st.local.b8 [own], 0x80; ld.local.b8 %r2, [own];", 0x80),
        ("cvt.rzi.s32.f32 %r2, 0f7F800000;", 0x7fff_ffff),
        ("cvt.rzi.u32.f32 %r2, 0fBF800000;", 0),
        ("cvt.rzi.s32.f32 %r2, 0f7FC00000;", 0),
        ("cvt.rzi.s32.f64 %r2, 0d7FF8000000000000;", 0x8000_0000),
        ("cvt.rni.f32.f32 %r2, 0f40200000;", 0x4000_0000),
        ("cvt.rn.f32.u64 %r2, 0x8000008000000001;", 0x5f00_0001),
        ("cvt.rn.f16.f32 %r2, 0f477FF000;", 0x7c00),
        ("cvt.rn.f16.f32 %r2, 0fB3C00000;", 0x8002),
        ("cvt.f32.f16 %r2, 0x3555;", 0x3eaa_a000),
        ("min.f32 %r2, 0f80000000, 0f00000000;", 0x8000_0000),
        ("max.f32 %r2, 0f7FC00000, 0fBF800000;", 0xbf80_0000),
        ("neg.f32 %r2, 0f7FC00001;", 0x7fff_ffff),
        ("copysign.f32 %r2, 0f80000000, 0f3F800000;", 0xbf80_0000),
        ("fma.rn.f32 %r2, 0f3F800001, 0f3F800001, 0fBF800002;", 0x2880_0000),
        ("setp.ne.f32 %p1, 0f7FC00000, 0f00000000; selp.b32 %r2, 1, 0, %p1;", 0),
    ] {
        assert_eq!(results(body), [expected; 4], "{body}");
    }
}

#[test]
fn only_a_global_atomic_sum_flushes_subnormals() {
    let sum = |space: &str, place: &str| {
        results(&format!(
            "st.{space}.b32 [{place}], 0; bar.sync 0; atom.{space}.add.f32 %r2, [{place}], 0f00000001;
            bar.sync 0; ld.{space}.b32 %r2, [{place}]; bar.sync 0;"
        ))
    };
    assert_eq!([sum("global", "%rd0"), sum("shared", "tile")], [[0; 4], [4; 4]]);
}

#[test]
fn what_nobody_has_written_is_junk() {
    for body in [
        "",
        "ld.local.b32 %r2, [own];",
        "ld.shared.b32 %r2, [tile];",
        "ld.global.b32 %r2, [%rd0]; bar.sync 0;",
        "div.u32 %r2, 1, 0;",
        "shfl.sync.idx.b32 %r2, 1, 4, 31, 15;",
    ] {
        assert_eq!(results(body), [JUNK as u32; 4], "{body}");
    }
}

#[test]
fn lanes_meet_those_that_they_name_and_no_others() {
    let halves = "selp.b32 %r1, 10, 5, %p0;";
    let ballot = "setp.gt.u32 %p1, %r0, 0; vote.sync.ballot.b32 %r2, %p1, %r1;";
    assert_eq!(results(&format!("{halves} {ballot}")), [4, 10, 4, 10]);
    let shuffle = "xor.b32 %r2, %r0, 34; shfl.sync.idx.b32 %r2, %r0, %r2, 31, %r1;";
    assert_eq!(results(&format!("{halves} {shuffle}")), [2, 3, 0, 1]);

    let exchange = |wait: &str| {
        results(&format!(
            "mad.wide.u32 %rd1, %r0, 4, tile; st.shared.b32 [%rd1], %r0; {wait}
            xor.b64 %rd1, %rd1, 4; ld.shared.b32 %r2, [%rd1];"
        ))
    };
    assert_eq!(exchange("bar.warp.sync 15;"), [1, 0, 3, 2]);
    assert!(exchange("").contains(&(JUNK as u32)));
}

#[test]
fn what_is_undefined_or_unknown_is_an_error() {
    for (body, problem) in [
        ("st.global.b32 [%rd0+16], 0;", "out of bounds"),
        ("ld.global.b32 %r2, [%rd0+-4];", "out of bounds"),
        ("ld.shared.b32 %r2, [tile+16];", "out of bounds"),
        ("ld.global.b32 %r2, [%rd1];", "out of bounds"),
        ("ld.global.v2.b32 {%r1, %r2}, [%rd0+4];", "misaligned"),
        ("ld.local.b64 %rd1, [own];", "misaligned"),
        ("ld.global.b32 %r2, [tile];", "another state space"),
        ("st.param.b64 [out], 0;", "read-only"),
        ("ld.global.nc.b32 %r2, [%rd0]; st.global.b32 [%rd0], 0;", "reads it with `.nc`"),
        ("vote.sync.ballot.b32 %r2, %p0, 7;", "not in its own member mask"),
        ("vote.sync.ballot.b32 %r2, %p0, -1;", "never arrives"),
        ("@%p0 bar.warp.sync 15; barrier.sync 0;", "never arrives"),
        ("@%p0 ret; bar.sync 0;", "aligned barrier"),
        ("@%p0 bar.sync 0; @!%p0 bar.sync 0;", "aligned barrier"),
        ("barrier.sync %r1;", "different barriers"),
        ("T: .branchtargets A; brx.idx %r1, T; A:", "past the table"),
        ("bra A;", "`A` is not defined"),
        ("mov.b32 %r3, 0;", "`%r3` is not declared"),
        ("add.f32 %r2, %r1, %r1;", "not simulated"),
        ("add.rn.ftz.f32 %r2, %r1, %r1;", "not simulated"),
        ("cvt.s32.f32 %r2, %r1;", "not simulated"),
        ("ld.b32 %r2, [%rd0];", "not simulated"),
        ("atom.relaxed.cta.global.add.u32 %r2, [%rd0], 1;", "not simulated"),
        ("activemask.b32 %r2;", "not simulated"),
    ] {
        let (_, found) = launch(body, SHAPE).expect_err(body);
        assert!(found.contains(problem), "{body}: {found}");
    }
    launch("@%p0 ret; barrier.sync 0;", SHAPE).unwrap();
}

#[test]
fn the_driver_keeps_its_limits() {
    for (shape, problem) in [
        (Shape { groups: [1, 65_536, 1], ..SHAPE }, "the grid"),
        (Shape { groups: [0, 1, 1], ..SHAPE }, "the grid"),
        (Shape { threads: [65, 1, 1], ..SHAPE }, "the group"),
        (Shape { shared_bytes: (48 << 10) + 1, ..SHAPE }, "shared memory"),
    ] {
        assert!(launch("", shape).unwrap_err().1.contains(problem), "{problem}");
    }
    let mut driver = opened();
    let large = module("").replace(".u64 out", ".align 8 .b8 out[4097]");
    assert!(driver.load(&large).unwrap_err().1.contains("parameters are too large"));
    let address = driver.allocate(8).unwrap();
    assert!(driver.copied("upload", address + 4, 5).is_err());
    driver.free(address).unwrap();
    assert!(driver.copied("upload", address, 1).is_err() && driver.free(address).is_err());
    let elsewhere = std::thread::spawn(move || driver.allocate(8)).join().unwrap();
    assert!(elsewhere.unwrap_err().1.contains("no context is current"));
}
