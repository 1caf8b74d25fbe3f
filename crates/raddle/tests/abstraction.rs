//! What is known statically costs nothing: generics and interfaces leave the code of their twins.

use raddle::{Cpu, DeviceKind, Form, Module, Options};

const COMMON: &str = "
    RWStructuredBuffer<float> values;
    interface IFold { float start(); float fold(float sum, float x); }
    struct Weighted : IFold {
        float weight;
        float start() { return 1.0; }
        float fold(float sum, float x) { return sum + weight * x; }
    }
    struct Largest : IFold {
        float start() { return 0.0; }
        float fold(float sum, float x) { return max(sum, x); }
    }";

const BY_HAND: &str = "
    float total(float weight, uint first, uint count) {
        float sum = 1.0;
        for (uint i = 0; i < count; i++) sum = sum + weight * values[first + i];
        return sum;
    }
    float result(uint first, uint count) { return total(values[0], first, count); }";

const GENERIC: &str = "
    float total<F : IFold>(F folder, uint first, uint count) {
        float sum = folder.start();
        for (uint i = 0; i < count; i++) sum = folder.fold(sum, values[first + i]);
        return sum;
    }
    float result(uint first, uint count) { return total(Weighted(values[0]), first, count); }";

/// The type is known only once `make` is inlined and its condition folded.
const BY_INTERFACE: &str = "
    struct Holder { IFold folder; }
    Holder make(bool weighs) {
        Holder holder = { Largest() };
        if (weighs) holder.folder = Weighted(values[0]);
        return holder;
    }
    float total(Holder holder, uint first, uint count) {
        float sum = holder.folder.start();
        for (uint i = 0; i < count; i++) sum = holder.folder.fold(sum, values[first + i]);
        return sum;
    }
    float result(uint first, uint count) { return total(make(true), first, count); }";

const KERNEL: &str = "
    [numthreads(64, 1, 1)]
    void main(uint3 id : SV_DispatchThreadID) { values[id.x] = result(id.x, id.y); }";

fn code(variant: &str, device: DeviceKind) -> String {
    let module =
        Module::from_source("twin.slang", [COMMON, variant, KERNEL].concat(), Options::default());
    let code =
        module.emit(None, device, Cpu::named("x86-64-v3").unwrap(), Form::Ir { after: None });
    String::from_utf8(code.unwrap()).unwrap()
}

#[test]
fn a_generic_kernel_is_its_hand_specialised_twin() {
    for device in [DeviceKind::Cpu, DeviceKind::Cuda, DeviceKind::Wgpu] {
        assert_eq!(code(GENERIC, device), code(BY_HAND, device));
    }
}

#[test]
fn an_interface_value_of_a_known_type_leaves_no_trace() {
    assert_eq!(code(BY_INTERFACE, DeviceKind::Cpu), code(BY_HAND, DeviceKind::Cpu));
}

#[test]
fn a_texture_in_a_struct_keeps_its_known_format() {
    let lines = |argument: &str, parameter: &str, prefix: &str| {
        let sample =
            |at| format!("sum += {prefix}image.SampleLevel({prefix}smooth, sum.xy + {at}, 0);");
        let samples: String = (0..20).map(sample).collect();
        let variant = format!(
            "Texture2D image; SamplerState smooth;
            struct Pair {{ Texture2D image; SamplerState smooth; }}
            float blur(float4 sum {parameter}) {{ {samples} return sum.x; }}
            float result(uint x, uint y) {{ return blur(float4(x, y, 0, 0) {argument}); }}"
        );
        code(&variant, DeviceKind::Cpu).lines().count()
    };
    let (wrapped, direct) =
        (lines(", Pair(image, smooth)", ", Pair pair", "pair."), lines("", "", ""));
    assert!(wrapped < 2 * direct, "{wrapped} lines, against {direct}");
}

#[test]
fn a_texture_chosen_at_run_time_does_not_copy_the_code_of_every_format() {
    let lines = |declarations: &str, image: &str| {
        let sample = |at| format!("sum += {image}.SampleLevel(smooth, sum.xy + {at}, 0);");
        let samples: String = (0..20).map(sample).collect();
        let variant = format!(
            "SamplerState smooth; {declarations}
            float result(uint x, uint y) {{ float4 sum = x; {samples} return sum.x; }}"
        );
        code(&variant, DeviceKind::Cpu).lines().count()
    };
    let direct = lines("Texture2D image;", "image");
    let alike = lines("Texture2D images[8]; uniform uint which;", "images[which]");
    assert!(alike < 2 * direct, "{alike} lines, against {direct}");
    let unlike = lines(
        r#"Texture2D plain; [format("rgba8")] Texture2D packed; uniform bool which;"#,
        "(which ? plain : packed)",
    );
    assert!(unlike < 3 * direct, "{unlike} lines, against {direct}");
}
