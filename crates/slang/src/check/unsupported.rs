//! Names from the parts of Slang that are not about compute shaders.
//!
//! Libraries use them in code that no kernel calls. So such a name has the type that silences all
//! further errors, and is reported only if the entry point reaches the function that holds it.

use raddle_ir::{Diagnostic, Span};

use super::Checker;
use crate::syntax::Name;

const FEATURES: [(&str, &str); 7] = [
    (
        "automatic differentiation",
        "fwd_diff bwd_diff __fwd_diff __bwd_diff DifferentialPair DifferentialPtrPair diffPair \
         isNullDifferential updatePrimal updateDiff updatePair DiffTensorView TensorView TorchTensor AtomicAdd",
    ),
    (
        "ray tracing",
        "RaytracingAccelerationStructure RayQuery TraceRay TraceMotionRay CallShader \
         ReportHit IgnoreHit AcceptHitAndEndSearch HitObject ReorderThread MaybeReorderThread \
         BuiltInTriangleIntersectionAttributes DispatchRaysIndex DispatchRaysDimensions HitKind \
         WorldRayOrigin WorldRayDirection ObjectRayOrigin ObjectRayDirection RayTMin RayTCurrent \
         RayFlags InstanceIndex InstanceID GeometryIndex PrimitiveIndex ObjectToWorld WorldToObject \
         ObjectToWorld3x4 ObjectToWorld4x3 WorldToObject3x4 WorldToObject4x3 \
         RayCurrentTime HitTriangleVertexPosition RAY_FLAG* COMMITTED_* CANDIDATE_* HIT_KIND_*",
    ),
    (
        "a graphics stage",
        "ddx ddy ddx_coarse ddy_coarse ddx_fine ddy_fine fwidth fwidth_coarse fwidth_fine clip \
         IsHelperLane EvaluateAttribute* GetAttributeAtVertex GetRenderTargetSample* InputPatch \
         OutputPatch PointStream LineStream TriangleStream SetMeshOutputCounts DispatchMesh \
         OutputVertices OutputIndices OutputPrimitives SubpassInput* RasterizerOrderedTexture* \
         Texture2DMSArray RWTexture2DMSArray FeedbackTexture* SAMPLER_FEEDBACK_* \
         CalculateLevelOfDetail* DepthTexture* beginInvocationInterlock endInvocationInterlock",
    ),
    (
        "bindless access",
        "DescriptorHandle Handle ResourceDescriptorHeap SamplerDescriptorHeap __DynamicResource* \
         IOpaqueDescriptor",
    ),
    ("a cooperative vector or matrix", "CoopVec* CoopMat* coopVec* coopMat* ICoopElement"),
    ("a float of less than half precision", "BFloat16 FloatE4M3 FloatE5M2"),
    (
        "another compiler's output",
        "__requirePrelude __requireTargetExtension __requireCapability getRealtimeClock* \
         cudaThreadIdx cudaBlockIdx cudaBlockDim",
    ),
];

/// The feature that a name belongs to. A pattern that ends in `*` is a prefix.
fn feature_of(name: &str) -> Option<&'static str> {
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    };
    let (feature, _) = FEATURES.iter().find(|(_, names)| names.split(' ').any(matches))?;
    Some(feature)
}

impl Checker<'_> {
    /// Notes the use of a name that nothing declares, if it is one of these.
    pub(super) fn defer_unsupported(&mut self, name: Name, span: Span) -> bool {
        let Some(feature) = feature_of(&name) else { return false };
        let error = Diagnostic::error(span, format!("`{name}` is not supported"))
            .with_note(format!("it is for {feature}, which Raddle does not have"));
        if let Some(function) = self.cx.functions.last_mut() {
            function.body.unsupported.get_or_insert(error);
        }
        true
    }
}
