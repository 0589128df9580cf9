//! Tells from a sample's line which regions it is in.

use rustc_hash::FxHashMap;

use crate::Profile;

struct Extent {
    lines: std::ops::RangeInclusive<u64>,
    region: usize,
}

pub(crate) struct Extents {
    /// For each sampled file, in the order of their first lines.
    by_file: Vec<Vec<Extent>>,
}

impl Extents {
    /// `files` are the sampled ones.
    pub(crate) fn of(profile: &Profile, files: &[String]) -> Extents {
        let indices: FxHashMap<&str, usize> = files.iter().map(String::as_str).zip(0..).collect();
        let last_lines: FxHashMap<(&str, u64), u64> =
            profile.directives.iter().filter_map(|it| Some(((&*it.file, it.line), it.last_line?))).collect();
        let mut by_file: Vec<Vec<Extent>> = files.iter().map(|_| Vec::new()).collect();
        for (index, region) in profile.regions.iter().enumerate() {
            let Some(place @ (file, first)) = region.file.as_deref().zip(region.line) else { continue };
            if let Some((&file, &last)) = indices.get(file).zip(last_lines.get(&place)) {
                by_file[file].push(Extent { lines: first..=last, region: index });
            }
        }
        by_file.iter_mut().for_each(|extents| extents.sort_by_key(|it| *it.lines.start()));
        Extents { by_file }
    }

    /// The regions whose text holds a line, the outermost first.
    pub(crate) fn around(&self, (file, line): (usize, u64)) -> impl Iterator<Item = usize> {
        let earlier = self.by_file[file].iter().take_while(move |it| *it.lines.start() <= line);
        earlier.filter(move |it| it.lines.contains(&line)).map(|it| it.region)
    }

    /// The regions that samples can be placed in.
    pub(crate) fn regions(&self) -> impl Iterator<Item = usize> {
        self.by_file.iter().flatten().map(|it| it.region)
    }
}
