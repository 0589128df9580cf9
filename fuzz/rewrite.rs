//! Any bytes, in any language, must be checked, summarised and planned without a panic, and must strip back
//! to themselves.
#![no_main]

use accinst_grammars::summary::Summary;
use accinst_instrumentor::{Dialect, File, Form, Language, Options, Source, Target, plan, rewrite, strip};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // `--in-place` refuses a file whose own text would be taken for ours.
    let looks_like_ours = text.windows(7).any(|word| word.eq_ignore_ascii_case(b"accinst"));
    let mut options = Options::default();
    options.filter.times_functions = text.len().is_multiple_of(2);
    for language in
        [Language::C, Language::Cpp, Language::Fortran(Form::Free), Language::Fortran(Form::STANDARD_FIXED)]
    {
        let Ok(source) =
            Source::scan(text.to_vec(), Dialect { language, preprocessed: !language.is_fortran() })
        else {
            return;
        };
        let (surroundings, settings) = Default::default();
        let behaviour = accinst_checker::Behaviour::of(&source, &surroundings, &settings);
        let mut findings = accinst_checker::check_program(&[(std::path::Path::new("a"), &behaviour)], false);
        findings.extend(accinst_checker::check(&source, &surroundings, &settings).findings);
        for finding in findings {
            let related = finding.related.iter().map(|it| &it.span);
            let mut spans =
                related.chain([&finding.span]).chain(finding.fix.as_ref().map(|it| &it.edit.span));
            assert!(spans.all(|span| text.get(span.clone()).is_some()), "{finding:?}");
        }
        Summary::of(&source, &Default::default());
        assert!(source.highlights().windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
        let files = [File { name: "a".to_owned(), includes: vec![None; source.includes().len()], source }];
        let Some(Ok(plan)) = plan(&files, &options).pop() else { continue };
        let instrumented = rewrite(&files[0].source, &plan, &Target::Lasting);
        if !looks_like_ours {
            assert_eq!(
                strip(&instrumented).unwrap().unwrap().escape_ascii().to_string(),
                text.escape_ascii().to_string()
            );
        }
    }
});
