//! Exported functions and Diderot programs, on borrowed arrays.

use ndarray::{Array2, array};
use raddle::{Module, Options};

use crate::{assert_refused, devices, kernels};

#[test]
fn a_function_takes_strided_arrays_and_gives_new_ones() {
    let source = "import arrays;
        export NDArray<float, 1> rows(NDArray<float, 2> a, float k, out NDArray<bool, 2> large, out int n)
        { large = a > k; n = a.size(0); printf(\"called\"); return sum(a, 1); }";
    let a = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    for kernel in kernels(source) {
        let mut printed = Vec::new();
        let outputs =
            kernel.invoke().arg("a", a.t()).arg("k", 2.5).call_printing_to(&mut printed).unwrap();
        let get = |name| outputs.get(name).unwrap();
        assert_eq!(get("result").to_vec::<f32>().unwrap(), [5.0, 7.0, 9.0]);
        assert_eq!(
            get("large").to_ndarray::<u8>().unwrap(),
            array![[0, 1], [0, 1], [1, 1]].into_dyn()
        );
        assert_eq!((get("n").shape(), get("n").to_vec::<i32>().unwrap()), (&[][..], vec![3]));
        assert_eq!(printed, b"called");
        assert_refused(outputs.get("reslt"), &["did you mean `result`"]);
        assert_refused(kernel.invoke().arg("a", &[1.0f32]).arg("k", 0).call(), &["`a`", "2 axes"]);
    }
}

#[test]
fn a_result_is_handed_over_and_is_never_the_callers_memory() {
    let source = "import arrays; export NDArray<int, 1> same(NDArray<int, 1> a) { return a; }";
    for kernel in kernels(source) {
        let mut a = vec![1, 2, 3];
        let (_, result) = kernel.invoke().arg("a", &a).call().unwrap().into_iter().next().unwrap();
        a.fill(0);
        let address = result.buffer().read(<[u8]>::as_ptr);
        let memory = result.into_memory().unwrap();
        assert_eq!((memory.as_ptr(), bytemuck::cast_slice(&memory)), (address, &[1, 2, 3][..]));
    }
}

#[test]
fn diderot_takes_images_from_memory_and_loads_its_defaults() {
    let folder = tempfile::tempdir().unwrap();
    let nrrd = "NRRD0004\ntype: float\ndimension: 2\nsizes: 4 4\nencoding: ascii\n\n";
    std::fs::write(folder.path().join("flat.nrrd"), nrrd.to_owned() + &"7 ".repeat(16)).unwrap();
    let source = "input image(2)[] picture = image(\"flat.nrrd\");
        input int{} extra = {0};
        field#0(2)[] f = picture ⊛ tent;
        strand Probe(int i) { output real value = 0; update { value = f([1.5, 1]) + real(extra{0}); stabilize; } }
        initially [Probe(i) | i in 0..0];";
    let module =
        Module::from_source(folder.path().join("probe.diderot"), source, Options::default());
    let ramp = Array2::from_shape_fn((4, 4), |(y, x)| (10 * y + x) as u8);
    for device in devices() {
        let kernel = module.kernel(None, &device).unwrap();
        let value =
            |outputs: raddle::Outputs| outputs.get("value").unwrap().to_vec::<f32>().unwrap();
        assert_eq!(value(kernel.invoke().call().unwrap()), [7.0]);
        let mut call = kernel.invoke();
        assert_eq!(
            value(call.arg("picture", &ramp).arg("extra", &[100i64]).call().unwrap()),
            [111.5]
        );
        assert_eq!(value(call.arg("picture.origin", &[0.5, 0.0]).call().unwrap()), [111.0]);
        assert_refused(kernel.invoke().arg("extra", &[0.5]).call(), &["`extra`", "0.5"]);
        assert_refused(kernel.invoke().arg("picture", &[0.5]).call(), &["`picture`", "2 axes"]);
    }
}
