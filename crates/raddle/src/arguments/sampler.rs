//! A sampler's settings, from JSON to the words that the library's `__Sampler` reads.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Filter {
    #[serde(alias = "nearest")]
    Point,
    Linear,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Address {
    #[serde(alias = "clamp_to_edge")]
    Clamp,
    #[serde(alias = "repeat")]
    Wrap,
    #[serde(alias = "mirror_repeat")]
    Mirror,
    #[serde(alias = "clamp_to_border")]
    Border,
    MirrorOnce,
}

/// In the order that gives each a bit for less, equal and greater.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sampler {
    filter: Option<Filter>,
    mag_filter: Option<Filter>,
    min_filter: Option<Filter>,
    mip_filter: Option<Filter>,
    address: Option<Address>,
    address_u: Option<Address>,
    address_v: Option<Address>,
    address_w: Option<Address>,
    border: [f32; 4],
    compare: Option<Comparison>,
    lod_bias: f32,
    min_lod: Option<f32>,
    max_lod: Option<f32>,
}

/// From an object, or from a string that names a filter, an address mode, or both.
pub(super) fn words(settings: &Value) -> Result<Vec<u32>, String> {
    let sampler = match settings {
        Value::String(names) => from_names(names),
        _ => Sampler::deserialize(settings).map_err(|error| error.to_string()),
    }?;
    let filters = [sampler.mag_filter, sampler.min_filter, sampler.mip_filter]
        .map(|own| own.or(sampler.filter).unwrap_or(Filter::Linear) as u32);
    let addresses = [sampler.address_u, sampler.address_v, sampler.address_w]
        .map(|own| own.or(sampler.address).unwrap_or(Address::Clamp) as u32);
    let comparison = [sampler.compare.unwrap_or(Comparison::LessEqual) as u32];
    let lods = [
        sampler.lod_bias,
        sampler.min_lod.unwrap_or(f32::MIN),
        sampler.max_lod.unwrap_or(f32::MAX),
    ];
    Ok([
        &filters[..],
        &comparison,
        &addresses,
        &sampler.border.map(f32::to_bits),
        &lods.map(f32::to_bits),
    ]
    .concat())
}

fn from_names(names: &str) -> Result<Sampler, String> {
    let mut sampler = Sampler::default();
    for name in names.split([' ', ',']).filter(|name| !name.is_empty()).map(Value::from) {
        match (Filter::deserialize(&name), Address::deserialize(&name)) {
            (Ok(filter), _) => sampler.filter = Some(filter),
            (_, Ok(address)) => sampler.address = Some(address),
            _ => {
                return Err(format!(
                    "{name} is not point, linear, clamp, wrap, mirror, border or mirror_once"
                ));
            }
        }
    }
    Ok(sampler)
}
