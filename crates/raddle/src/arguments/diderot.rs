//! Binds what is particular to Diderot: images, sequences and strings in, and NRRD out.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raddle_diderot::manifest::{
    DIRECTIONS, ELEMENTS, Input, InputKind, LENGTHS, ORIGIN, STEP_LIMIT,
};
use raddle_formats::{Array, Dtype, FileKind, Header, Reader, Recode, Scalar, Staged};
use raddle_ir::Diagnostic;
use raddle_runtime::Memory;
use serde_json::Value;

use super::array::Conversion;
use super::arrays::Supply;
use super::place::Receiver;
use super::shown::Shown;
use super::{Arguments, Bound, array, json};
use crate::diderot::{Progress, Watcher};
use crate::{Buffer, Error};

impl Arguments {
    /// Has a Diderot program stop after so many super-steps.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for any other program.
    pub fn limit_steps(&mut self, steps: u32) -> Result<(), Error> {
        match self.signature.manifest {
            Some(_) => self.set_bytes(STEP_LIMIT, &steps.to_le_bytes()),
            None => Err(Error::Input("only a Diderot program has steps to limit".into())),
        }
    }

    /// Has a Diderot program call `watcher` before each launch of its strands.
    pub fn watch(&mut self, watcher: impl Fn(Progress) + Send + Sync + 'static) {
        self.watcher = Some(Arc::new(watcher));
    }

    pub(crate) fn watcher(&self) -> Option<&Watcher> {
        self.watcher.as_deref()
    }

    /// Loads the files that a Diderot program names, for the inputs that are still unbound.
    /// Each is looked for in the working directory, and then beside the program.
    /// A call does this by itself.
    ///
    /// # Errors
    ///
    /// [`Error::Program`], at the input, if its file cannot be read or does not suit it.
    pub fn load_defaults(&mut self) -> Result<(), Error> {
        let signature = self.signature.clone();
        for input in signature.manifest.iter().flat_map(|manifest| &manifest.inputs) {
            let (Some(file), Err(_)) = (&input.file, self.buffer(&input.name)) else { continue };
            let program = signature.sources.file(input.span).map(|source| Path::new(&source.name));
            let beside = program.map(|program| program.with_file_name("").join(file));
            let path = beside.filter(|beside| beside.exists() && !Path::new(file).exists());
            self.load(&input.name, &path.unwrap_or(file.into())).map_err(|error| {
                let help = format!("to load another file, pass `--in {}=FILE`", input.name);
                signature.reject(Diagnostic::error(input.span, error.to_string()).with_help(help))
            })?;
        }
        Ok(())
    }

    /// Gives strings and sequences the values that the program writes for them.
    pub(super) fn bind_written_defaults(&mut self) -> Result<(), Error> {
        let signature = self.signature.clone();
        for Input { name, kind, .. } in
            signature.manifest.iter().flat_map(|manifest| &manifest.inputs)
        {
            if let InputKind::Text { default: Some(bytes) }
            | InputKind::Sequence { default: Some(bytes) } = kind
            {
                self.set_bytes(name, bytes)?;
            }
        }
        Ok(())
    }

    pub(super) fn input_kind(&self, name: &str) -> Option<&InputKind> {
        let mut inputs = self.signature.manifest.iter().flat_map(|manifest| &manifest.inputs);
        inputs.find(|input| input.name == name).map(|input| &input.kind)
    }

    /// A word that is also a number or a bool in JSON stands for itself.
    pub(super) fn set_text(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        self.bind(name, &Buffer::from_slice(&text.chars().map(u32::from).collect::<Vec<_>>())?)
    }

    /// Loads an image or a sequence, whatever type of number its file holds.
    pub(super) fn load_input(
        &mut self,
        receiver: &Receiver,
        kind: &InputKind,
        path: &Path,
        reader: Reader,
    ) -> Result<(), Error> {
        let refuse =
            |why: String| receiver.refuse(format!("`{}` does not fit: {why}", path.display()));
        let (scalar, numbers) = numbers_of(receiver);
        let allocate = |count: usize| {
            check_count(count).map_err(refuse)?;
            Ok::<_, Error>(Memory::zeroed(count * scalar.size())?)
        };
        let (memory, shape) = match *kind {
            InputKind::Image { dimension, components } => {
                let grid = reader.grid(dimension, components).map_err(refuse)?;
                let mut memory = allocate(grid.count())?;
                reader.read_grid(&grid, scalar, &mut memory)?;
                self.place_image(receiver, &grid.origin, &grid.directions.concat())?;
                (memory, grid.sizes.into_iter().rev().collect())
            }
            InputKind::Sequence { .. } => {
                let header = reader.header().clone();
                let length = sequence_length(&header, numbers).map_err(refuse)?;
                let mut memory = allocate(header.count())?;
                match scalar {
                    Scalar::F32 | Scalar::F64 => reader.read_as(scalar, &mut memory)?,
                    _ => read_ints(reader, &mut memory)?.map_err(refuse)?,
                }
                (memory, vec![length])
            }
            _ => return Err(receiver.refuse("a string is given with `--set`")),
        };
        self.attach(receiver, Bound::new(Buffer::new(memory, None), shape))
    }

    /// As [`Arguments::load_input`], from memory. An image has its last axis along x, and lies
    /// at the origin with samples one apart until its origin and directions are given.
    pub(super) fn bind_input(
        &mut self,
        receiver: &Receiver,
        kind: &InputKind,
        array: &crate::Array,
        supply: Supply,
    ) -> Result<(), Error> {
        let ((to, numbers), header) = (numbers_of(receiver), array.header());
        let refuse = |why: String| receiver.refuse(why);
        let Dtype::Scalar(from) = header.dtype else {
            return Err(refuse("it takes an array of numbers".into()));
        };
        check_count(header.count()).map_err(refuse)?;
        let shape = match *kind {
            InputKind::Image { dimension, components } => {
                let sizes = image_sizes(header, dimension, components).map_err(refuse)?;
                let entry = |at: usize| f64::from(at.is_multiple_of(dimension + 1));
                let directions: Vec<_> = (0..dimension * dimension).map(entry).collect();
                self.place_image(receiver, &vec![0.0; dimension], &directions)?;
                sizes
            }
            InputKind::Sequence { .. } => vec![sequence_length(header, numbers).map_err(refuse)?],
            _ => return Err(receiver.refuse("it takes a string")),
        };
        if from != to && !matches!(to, Scalar::F32 | Scalar::F64) {
            let storage = array.buffer().share();
            let mut given = storage.bytes()?.chunks(from.size()).map(|bytes| from.decode(bytes));
            given.try_for_each(|number| whole(number).map(drop)).map_err(refuse)?;
        }
        let convert = move |number: &[u8], bytes: &mut [u8]| to.encode(from.decode(number), bytes);
        let forth = (from != to).then(|| Recode::new(from.size(), to.size(), convert));
        self.attach(receiver, Bound::new(supply(Conversion { forth, back: None })?, shape))
    }

    fn place_image(
        &mut self,
        image: &Receiver,
        origin: &[f64],
        directions: &[f64],
    ) -> Result<(), Error> {
        let (real, _) = numbers_of(image);
        [(ORIGIN, origin), (DIRECTIONS, directions)].into_iter().try_for_each(|(part, numbers)| {
            let mut bytes = vec![0; numbers.len() * real.size()];
            numbers
                .iter()
                .zip(bytes.chunks_mut(real.size()))
                .for_each(|(&it, to)| real.encode(it, to));
            self.set_bytes(&format!("{}.{part}", image.name), &bytes)
        })
    }

    pub(super) fn is_sequence_output(&self, name: &str) -> bool {
        let mut outputs = self.signature.manifest.iter().flat_map(|manifest| &manifest.outputs);
        outputs.any(|output| output.is_sequence && output.name == name)
    }

    /// The outputs of the IR that make up a dynamic sequence, each with its file.
    pub(super) fn sequence_files(name: &str, path: &Path) -> [(String, PathBuf); 2] {
        [LENGTHS, ELEMENTS].map(|part| {
            let mut file = path.file_stem().unwrap_or_default().to_owned();
            file.extend([part.as_ref(), ".".as_ref(), path.extension().unwrap_or_default()]);
            (format!("{name}{part}"), path.with_file_name(file))
        })
    }

    /// Prints a list of the strands' sequences.
    pub(super) fn print_sequences(
        &self,
        name: &str,
        out: &mut dyn io::Write,
    ) -> Result<io::Result<()>, Error> {
        let extents = self.buffer(&format!("{name}{LENGTHS}"))?.to_vec::<[u32; 2]>();
        self.show(&format!("{name}{ELEMENTS}"), |Shown { element, bytes, .. }| {
            let mut print = || {
                write!(out, "[")?;
                for (strand, &[first, length]) in extents.iter().enumerate() {
                    let [start, size] =
                        [first, length].map(|count| count as usize * element.size as usize);
                    write!(out, "{}", if strand == 0 { "" } else { ", " })?;
                    json::print(element, &[length as usize], &bytes[start..][..size], out)?;
                }
                write!(out, "]")
            };
            Ok(print())
        })
    }

    /// An output as NRRD, with all the numbers of a value along the first axis.
    pub(super) fn stage_nrrd(&self, name: &str, path: &Path) -> Result<Option<Staged>, Error> {
        let Some(manifest) = self
            .signature
            .manifest
            .as_ref()
            .filter(|_| FileKind::of(path).ok() == Some(FileKind::Nrrd))
        else {
            return Ok(None);
        };
        self.show(name, |Shown { element, shape, bytes, .. }| {
            let (mut header, recode) = array::shown(element, shape);
            let value = header.shape.split_off(shape.len());
            let kind = match value[..] {
                [] => None,
                [2] => Some("2-vector"),
                [3] => Some("3-vector"),
                [4] => Some("4-vector"),
                [2, 2] => Some("2D-matrix"),
                [3, 3] => Some("3D-matrix"),
                _ => Some("list"),
            };
            header.shape.extend(kind.map(|_| value.iter().product::<usize>()));
            let along =
                if manifest.is_array && !name.ends_with(ELEMENTS) { "space" } else { "list" };
            let kinds: Vec<_> = kind.into_iter().chain(shape.iter().map(|_| along)).collect();
            Ok(Some(Staged::nrrd(path, &Array { header, bytes, recode }, &kinds)?))
        })
    }
}

/// The type of number that an input's elements are made of, and how many each has.
fn numbers_of(input: &Receiver) -> (Scalar, usize) {
    let element = array::stored(input.element);
    let Dtype::Scalar(scalar) = element.dtype else { unreachable!("Diderot has no structs") };
    (scalar, element.count())
}

fn check_count(numbers: usize) -> Result<(), String> {
    i32::try_from(numbers).map(drop).map_err(|_| "its sizes come to more than 2^31 numbers".into())
}

/// The axes in space of an array whose others hold the components of a sample.
fn image_sizes(header: &Header, dimension: usize, components: usize) -> Result<Vec<usize>, String> {
    match header.shape.split_at_checked(dimension) {
        Some((sizes, rest))
            if header.count() > 0 && rest.iter().product::<usize>() == components =>
        {
            Ok(sizes.into())
        }
        _ => Err(format!(
            "it takes samples of {components} number(s) along {dimension} axes, but the array has the shape {}",
            header.shape_text()
        )),
    }
}

/// How many elements of so many numbers an array holds.
fn sequence_length(header: &Header, numbers: usize) -> Result<usize, String> {
    let axes = array::leading_axes(&header.shape, numbers.max(1));
    let long = |axes: &Vec<usize>| axes.iter().filter(|&&axis| axis != 1).count();
    axes.filter(|axes| long(axes) <= 1).map(|axes| axes.iter().product()).ok_or_else(|| {
        let sizes: Vec<_> = header.shape.iter().rev().map(usize::to_string).collect();
        format!(
            "its sizes, {}, are not those of a list of elements of {numbers} number(s)",
            sizes.join(" ")
        )
    })
}

/// Reads numbers that must all be `int`s, or says which is not.
fn read_ints(reader: Reader, target: &mut [u8]) -> Result<Result<(), String>, Error> {
    let mut numbers = vec![0.0_f64; target.len() / 4];
    reader.read_as(Scalar::F64, bytemuck::cast_slice_mut(&mut numbers))?;
    Ok(numbers
        .iter()
        .zip(target.as_chunks_mut().0)
        .try_for_each(|(&number, bytes)| whole(number).map(|int| *bytes = int.to_le_bytes())))
}

fn whole(number: f64) -> Result<i32, String> {
    match f64::from(number as i32) == number {
        true => Ok(number as i32),
        false => Err(format!("it holds {number}, which is no `int`")),
    }
}
