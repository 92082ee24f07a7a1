//! The library as a Rust program uses it.

#[expect(dead_code, reason = "its `main` only prints the report")]
#[path = "../../examples/svm.rs"]
mod svm;
#[expect(dead_code, reason = "its `main` only prints the report")]
#[path = "../../examples/translate.rs"]
mod translate;
#[expect(dead_code, reason = "its `main` only prints the report")]
#[path = "../../examples/two_jobs.rs"]
mod two_jobs;

use std::path::Path;
use std::sync::{Arc, Mutex};

use wfst::{
    Client, Context, Data, DataOptions, Decoder, Diagnostic, Error, ErrorKind, Gram, GramOptions,
    Interpreter, LabelOptions, Labelled, Limit, Machine, Notice, Predictor, Progress, Rewriter,
    Settings, Svm, SvmOptions, Tree, Value, Wanted,
};

use crate::support::Folder;

type Failure = Box<dyn std::error::Error>;

fn interpreter() -> Interpreter {
    Interpreter::new(Settings::default(), std::io::sink())
}

fn written(report: fn(&mut Vec<u8>) -> Result<(), Failure>) -> String {
    let mut output = Vec::new();
    report(&mut output).unwrap();
    String::from_utf8(output).unwrap()
}

#[test]
fn the_svm_example_finds_the_motif() {
    let report = written(svm::report);
    let counts: Vec<f64> = report.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(counts[0] >= 0.8 * counts[1], "{report}");
}

#[test]
fn the_translation_example_ranks_its_results() {
    let wanted = "81/250\tkanojo wa Kyōto de hon o yomu\n27/125\tkanojo wa Kyōto ni hon o yomu\n";
    assert_eq!(written(translate::report), wanted);
}

#[test]
fn cancelling_one_job_leaves_another_running() {
    // Each of the 4,000² entries is 5.
    assert_eq!(written(two_jobs::report), "Cancelled\nthe sum is 80000000\n");
}

#[test]
fn a_limit_belongs_to_its_job() {
    let states =
        || interpreter().run("states(\"a\"{5000})").map(|value| value.unwrap().to_string());
    let strict = Context::builder().limit("states", 1_000).build().unwrap();
    assert_eq!(strict.run(states).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(Context::builder().build().unwrap().run(states).unwrap(), "5001");
    assert!(Limit::named("states").unwrap().get() > 1_000);
}

/// Keeps all that a job tells it.
#[derive(Clone, Default)]
struct Listener {
    notices: Arc<Mutex<Vec<Notice>>>,
    progress: Arc<Mutex<Vec<Progress>>>,
}

impl Client for Listener {
    fn notice(&self, notice: Notice) {
        self.notices.lock().unwrap().push(notice);
    }

    fn progress(&self, progress: Progress) {
        self.progress.lock().unwrap().push(progress);
    }
}

#[test]
fn a_client_hears_of_its_own_job_only() {
    let kernel = interpreter().machine("spectrum(2)").unwrap();
    let data = Data::new(["abab", "a", "bb"]);
    let options = GramOptions { normalize: true, ..GramOptions::default() };
    let listeners = [Listener::default(), Listener::default()];
    let jobs =
        listeners.clone().map(|listener| Context::builder().client(listener).build().unwrap());
    jobs[0].run(|| Gram::new(&kernel, &data, None, options)?.fill(&mut [0.0; 9])).unwrap();

    let progress = listeners[0].progress.lock().unwrap();
    assert_eq!(progress.first(), Some(&Progress::Started(3)));
    assert_eq!(progress.last(), Some(&Progress::Ended));
    // The record "a" has no bigram.
    assert_eq!(listeners[0].notices.lock().unwrap().len(), 1);
    assert!(
        listeners[1].progress.lock().unwrap().is_empty()
            && listeners[1].notices.lock().unwrap().is_empty()
    );
}

#[test]
fn a_panic_ends_its_job_and_leaves_the_context_usable() {
    let kernel = interpreter().machine("spectrum(2)").unwrap();
    let data = Data::new(vec!["abab"; 3_000]);
    let gram = Gram::new(&kernel, &data, None, GramOptions::default()).unwrap();
    let job = Context::builder().threads(3).build().unwrap();
    let error =
        job.run(|| gram.stream(0..gram.height(), |_| panic!("a faulty callback"))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(job.run(|| gram.stream(0..2, |_| Ok(()))).is_ok());
}

#[test]
fn errors_have_kinds() {
    for (code, kind) in [
        ("let = 1", ErrorKind::Script),
        ("unheard_of", ErrorKind::Script),
        ("load(\"no such file.wfm\")", ErrorKind::Io),
        ("tree\"(a\"", ErrorKind::Format),
        ("len(1)", ErrorKind::Argument),
        ("total(\"a\"*)", ErrorKind::NoValue),
        ("let f(n) = f(n + 1); f(0)", ErrorKind::Limit),
    ] {
        assert_eq!(interpreter().run(code).unwrap_err().kind(), kind, "{code}");
    }
}

#[test]
fn values_and_prepared_jobs_can_cross_threads() {
    fn on_another_thread<T: Send + Sync + 'static>(value: Option<T>) -> Option<T> {
        std::thread::spawn(move || value).join().unwrap()
    }
    let value = interpreter().run("let f(x) = x; [f, best(\"a\"), tree\"(a b)\"]").unwrap();
    assert_eq!(
        on_another_thread(value).unwrap().to_string(),
        "[<function f(x)>, \"a\" @ 1, (a b)]"
    );
    // The rest is checked by the compiler.
    on_another_thread::<(
        Machine,
        Data,
        Svm,
        Predictor,
        Rewriter,
        Decoder,
        Context,
        Error,
        Diagnostic,
    )>(None);
}

#[test]
fn a_function_is_called_with_values_by_its_own_interpreter() {
    let mut own = interpreter();
    own.run("let k = 10; let add(x) = x + k; let k = 0").unwrap();
    let Value::Function(add) = own.get(Some("add")).unwrap() else {
        panic!("`add` is no function")
    };
    let one = Value::Number(1.0.into());
    assert_eq!(own.call(&add, vec![one.clone()]).unwrap().to_string(), "11");
    assert!(own.call(&add, Vec::new()).unwrap_err().to_string().contains("takes 1 argument"));
    assert!(
        interpreter()
            .call(&add, vec![one])
            .unwrap_err()
            .to_string()
            .contains("another interpreter")
    );
}

#[test]
fn a_value_is_freed_once_nothing_can_reach_it() {
    let tree = Arc::new(Tree::parse("(a b)").unwrap());
    let mut wfst = interpreter();
    wfst.set("t", Value::Tree(tree.clone()));
    let before = wfst.checkpoint();
    wfst.run("let t = 1").unwrap();
    wfst.roll_back(before).unwrap();
    assert_eq!(wfst.run("t").unwrap().unwrap().to_string(), "(a b)");
    wfst.run("let t = 1").unwrap();
    assert_eq!(Arc::strong_count(&tree), 1);
}

#[test]
fn a_text_is_checked_without_a_file() {
    let mut wfst = interpreter();
    let errors = wfst.check("let a = b\nprint spectrum()", Path::new("unsaved.wfst"));
    assert_eq!(errors.iter().map(Diagnostic::offset).collect::<Vec<_>>(), [Some(8), Some(16)]);
    assert!(wfst.report(&errors[0], false).contains("unsaved.wfst:1:9"));
    assert!(wfst.defined_names().is_empty());
}

#[test]
fn plain_text_is_cut_as_the_kernel_says() {
    let data = Data::new(["the cat", "a cat"]);
    for (code, wanted) in [("tokens words; spectrum(1)", 1.0), ("spectrum(1)", 6.0)] {
        let kernel = interpreter().machine(code).unwrap();
        let entries = Gram::new(&kernel, &data, None, GramOptions::default()).unwrap().entries();
        assert_eq!(entries.unwrap()[1].to_f64(), wanted);
        assert_eq!(kernel.weigh_pair(&"the cat".into(), &"a cat".into()).unwrap().to_f64(), wanted);
    }
}

#[test]
fn records_to_predict_have_the_case_of_the_training_data_or_are_refused() {
    let kernel = interpreter().machine("spectrum(2)").unwrap();
    let examples =
        Labelled::new(Data::new(["aaab", "bbba"]), &["x", "y"], &LabelOptions::default());
    let svm = Svm::train(&kernel, &examples.unwrap(), &SvmOptions::default()).unwrap();
    let folder = Folder::new();
    let path = folder.write("a.fa", ">a\naaab\n>b\nbbba\n").path("a.fa");
    let options = DataOptions::default();
    let predictions = svm.predictor().predict(&svm.read(&path, &options).unwrap()).unwrap();
    assert_eq!([0, 1, 2].map(|record| predictions.class(record)), [Some("x"), Some("y"), None]);
    assert!(svm.predictor().predict(&Data::read(&path, &kernel, &options).unwrap()).is_err());
}

#[test]
fn what_has_been_rolled_back_cannot_be_used() {
    let mut wfst = interpreter();
    let first = wfst.checkpoint();
    let Some(Value::Function(function)) = wfst.run("let a = 5; let f() = a; f").unwrap() else {
        panic!()
    };
    let second = wfst.checkpoint();
    assert!(interpreter().roll_back(wfst.checkpoint()).is_err());
    wfst.roll_back(first).unwrap();
    assert!(wfst.roll_back(second).is_err());
    assert!(wfst.call(&function, Vec::new()).unwrap_err().to_string().contains("rolled back"));
}

#[test]
fn an_error_keeps_its_line_without_its_interpreter() {
    let diagnostic = interpreter().run("let a = 1\nprint b").unwrap_err();
    assert_eq!(Error::from(diagnostic).to_string(), "<code>:2: unknown name `b`");
}

#[test]
fn senseless_requests_are_refused() {
    let kernel = interpreter().machine("spectrum(2)").unwrap();
    let data = Data::new(["ab", "ba"]);
    let gram = Gram::new(&kernel, &data, None, GramOptions::default()).unwrap();
    assert!(gram.stream(data.len()..1, |_| Ok(())).is_err());
    assert!(
        Gram::new(&kernel, &Data::default(), None, GramOptions::default())
            .unwrap()
            .heat_map(wfst::PictureFormat::Svg)
            .is_err()
    );
    assert!(
        Rewriter::new(&kernel).unwrap().apply("ab", Wanted { count: 0, distinct: false }).is_err()
    );
}
