//! Opens a file of any format, and reports what goes wrong with one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use crate::grid::Geometry;
use crate::{Header, Recode, Scalar, exr, invalid, nifti, npy, nrrd, picture};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read `{}`: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write `{}`: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(
        "cannot tell the format of `{}`: its name must end in .npy, .bin, .png, .jpg, .exr, \
         .nrrd, .nhdr, .nii, .nii.gz or .hdr",
        .0.display()
    )]
    Ending(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Npy,
    /// Bytes with no type or shape, which read as one axis of `uint8`.
    Raw,
    Png,
    Jpeg,
    Exr,
    Nrrd,
    Nifti,
}

impl FileKind {
    /// The format that a file's ending names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        match name.rsplit_once('.').map(|(_, ending)| ending) {
            Some("npy") => Ok(Self::Npy),
            Some("bin") => Ok(Self::Raw),
            Some("png") => Ok(Self::Png),
            Some("jpg" | "jpeg") => Ok(Self::Jpeg),
            Some("exr") => Ok(Self::Exr),
            Some("nrrd" | "nhdr") => Ok(Self::Nrrd),
            Some("nii" | "hdr") => Ok(Self::Nifti),
            _ if name.ends_with(".nii.gz") || name.ends_with(".hdr.gz") => Ok(Self::Nifti),
            _ => Err(Error::Ending(path.into())),
        }
    }
}

pub(crate) trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

/// Writes a file's data into bytes of just its size.
pub(crate) type Body = Box<dyn FnOnce(&mut [u8]) -> io::Result<()>>;

/// A file whose header has been read and checked against its length.
///
/// An image has the shape (height, width, channels).
pub struct Reader {
    path: PathBuf,
    kind: FileKind,
    header: Header,
    body: Body,
    geometry: Geometry,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let kind = FileKind::of(path)?;
        let attempt = || {
            let (source, length) = open_source(path)?;
            let opened = read_header(kind, path, source, length)?;
            check_room(&opened.0, length).map(|()| opened)
        };
        match attempt() {
            Ok((header, body, geometry)) => {
                Ok(Self { path: path.into(), kind, header, body, geometry })
            }
            Err(cause) => Err(Error::Read { path: path.into(), cause }),
        }
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::Read { path: self.path.clone(), cause }
    }

    /// Reads the data. `target` must be [`Header::size`] bytes long.
    pub fn read_into(self, target: &mut [u8]) -> Result<(), Error> {
        assert_eq!(target.len(), self.header.size());
        (self.body)(target).map_err(|cause| Error::Read { path: self.path, cause })
    }

    /// The same, converted. `target` must be [`Recode::size_after`] that long.
    pub fn read_recoded(self, recode: &Recode, target: &mut [u8]) -> Result<(), Error> {
        assert_eq!(target.len(), recode.size_after(self.header.size()));
        recode.fill(target, self.body).map_err(|cause| Error::Read { path: self.path, cause })
    }
}

/// The length of a compressed file bears out little of its header's claim.
fn check_room(header: &Header, length: u64) -> io::Result<()> {
    if header.size() as u64 > length && Vec::<u8>::new().try_reserve_exact(header.size()).is_err() {
        return Err(invalid(format!("its header claims {header}, more than there is memory for")));
    }
    Ok(())
}

/// The file and its length. A pipe tells its length only at its end, so it is read whole.
fn open_source(path: &Path) -> io::Result<(Box<dyn Source>, u64)> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        return Ok((Box::new(BufReader::new(file)), metadata.len()));
    }
    let mut bytes = Vec::new();
    let length = file.read_to_end(&mut bytes)?;
    Ok((Box::new(Cursor::new(bytes)), length as u64))
}

fn read_header(
    kind: FileKind,
    path: &Path,
    mut source: Box<dyn Source>,
    length: u64,
) -> io::Result<(Header, Body, Geometry)> {
    /// Twice what deflate reaches on a blank picture of one bit a pixel.
    const MOST_PIXELS_PER_BYTE: u64 = 1 << 14;

    let unplaced = |(header, body): (Header, Body)| (header, body, Geometry::default());
    let (header, body) = match kind {
        FileKind::Nrrd => return nrrd::open(path, source, length),
        FileKind::Nifti => return nifti::open(path, source, length),
        FileKind::Npy => return npy::open(source, length).map(unplaced),
        FileKind::Raw => {
            let header = Header::new(Scalar::U8, [length as usize]);
            return Ok(unplaced((header, Box::new(move |target| source.read_exact(target)))));
        }
        FileKind::Png | FileKind::Jpeg => picture::open(source)?,
        FileKind::Exr => exr::open(source)?,
    };
    let (height, width) = (header.shape[0] as u64, header.shape[1] as u64);
    if height * width / MOST_PIXELS_PER_BYTE > length {
        let claim = format!("its header claims {width}x{height} pixels");
        return Err(invalid(format!("{claim}, which its {length} bytes cannot hold")));
    }
    Ok(unplaced((header, body)))
}
