//! Which files to write and which compilers to run, for one answer. It runs nothing itself.

use std::sync::Arc;

use oslab_race::confined::Runtime;

use crate::answer::{Answer, Source};
use crate::format::BuildOptions;
use crate::language::Language;
use crate::tree::{Tree, is_c_unit};

/// The program that the last command makes.
pub(super) const PROGRAM: &str = "a.out";
/// The answer's own machine code, without the driver's. It is made if some names are forbidden.
pub(super) const OBJECT: &str = "answer.o";

const RUSTC_FLAGS: [&str; 7] = [
    "--edition=2024",
    // Lints change from one compiler to the next, so none of them may be an error.
    "--cap-lints=warn",
    // These three never explain a failure.
    "-Adead_code",
    "-Aunused_imports",
    "-Anonstandard_style",
    "-Cstrip=symbols",
    // For a small program, several units take a third more CPU time and end no sooner.
    "-Ccodegen-units=1",
];
const CC_FLAGS: [&str; 4] = ["-std=gnu17", "-pthread", "-Wall", "-Wno-unused-function"];

/// LLVM's SanitizerCoverage, which `cc` has a flag of its own for.
const RUSTC_STEP_FLAGS: [&str; 3] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-trace-pc",
];

/// The top of a program whose `main` is in C.
const MAIN_IS_IN_C: &str = "#![no_main]\nextern crate answer;\n";

/// How a lab wants its answers built.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// What the program is called.
    pub(crate) name: String,
    pub(crate) driver: Tree,
    pub(crate) options: BuildOptions,
    /// The race engine's runtime, if the program is to be linked with it.
    pub(crate) runtime: Option<Arc<Runtime>>,
}

#[derive(Debug)]
pub(super) struct Plan {
    /// Their paths appear in the compiler's messages, so they are those that a student knows.
    pub(super) files: Tree,
    /// The arguments of each compiler that is run. The first compiles the answer.
    pub(super) commands: Vec<(Language, Vec<String>)>,
}

impl Recipe {
    /// For a program that stands alone.
    pub(crate) fn plain(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether the answer is a library, because the driver has code and not only headers.
    pub(crate) fn supplies_main(&self) -> bool {
        self.driver.keys().any(|path| path == "main.rs" || is_c_unit(path))
    }

    /// Where the answer's files are put.
    pub(super) fn place_of(&self, answer: &Answer) -> String {
        match answer.source {
            Source::File(_) => format!("{}.{}", self.name, answer.language.extension()),
            Source::Folder(_) => format!("answers/{}/", self.name),
        }
    }

    /// An error tells the student what the answer lacks.
    pub(super) fn plan(&self, answer: &Answer) -> Result<Plan, String> {
        let place = self.place_of(answer);
        // A header beside the answer would be found before the driver's.
        let is_ours = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            name.ends_with(".h") && self.driver.contains_key(name)
        };
        let own = answer.files().into_iter().filter(|(path, _)| !is_ours(path));
        let mut files: Tree =
            own.map(|(path, text)| (format!("{place}{path}"), text.into())).collect();
        let commands = match (answer.language, &answer.source) {
            (Language::C, _) => self.for_c(&files, &place),
            (Language::Rust, Source::File(_)) => self.for_rust(&place),
            (Language::Rust, Source::Folder(tree)) => {
                let top = if self.supplies_main() { "lib.rs" } else { "main.rs" };
                if !tree.contains_key(top) {
                    return Err(format!("there is no {top} at the top of {place}"));
                }
                self.for_rust(&format!("{place}{top}"))
            }
        };
        files.extend(self.driver.iter().map(|(path, text)| (self.in_driver(path), text.clone())));
        if self.supplies_main() {
            files.entry(self.in_driver("main.rs")).or_insert(MAIN_IS_IN_C.into());
        }
        Ok(Plan { files, commands })
    }

    fn for_c(&self, own: &Tree, place: &str) -> Vec<(Language, Vec<String>)> {
        let mut compile: Vec<String> = own.keys().filter(|it| is_c_unit(it)).cloned().collect();
        compile.extend(place.ends_with('/').then(|| format!("-iquote{place}")));
        compile.extend(self.options.count_steps.then(|| "-fsanitize-coverage=trace-pc".into()));
        let link = ["-lm", "-o", PROGRAM];
        if !self.supplies_main() && self.options.forbid.0.is_empty() {
            return vec![self.cc(compile, &link)];
        }
        let rest = self.driver_units(true).into_iter().chain([OBJECT.into()]).collect();
        vec![self.cc(compile, &["-r", "-nostdlib", "-o", OBJECT]), self.cc(rest, &link)]
    }

    fn for_rust(&self, top: &str) -> Vec<(Language, Vec<String>)> {
        let (kind, output) =
            if self.supplies_main() { ("rlib", "libanswer.rlib") } else { ("bin", PROGRAM) };
        let object = if self.options.forbid.0.is_empty() { "" } else { &format!(",obj={OBJECT}") };
        let (kind, emit) =
            (format!("--crate-type={kind}"), format!("--emit=link={output}{object}"));
        let mut compile = vec![top, "--crate-name=answer", &kind, &emit];
        if self.options.count_steps {
            compile.extend(RUSTC_STEP_FLAGS);
        }
        let mut commands = vec![self.rustc(&compile)];
        if self.supplies_main() {
            let main = self.in_driver("main.rs");
            let mut link = vec![&main, "--crate-name=driver", "--extern=answer=libanswer.rlib"];
            let units = self.driver_units(!self.driver.contains_key("main.rs"));
            if !units.is_empty() {
                commands.push(self.cc(units, &["-r", "-nostdlib", "-o", "driver.o"]));
                // A linker may search a library only for the objects that come before it.
                link.push("-Clink-args=driver.o -lm -lc -lgcc");
            }
            link.extend(["-o", PROGRAM]);
            commands.push(self.rustc(&link));
        }
        commands
    }

    fn driver_units(&self, with_main: bool) -> Vec<String> {
        let units = self.driver.keys().filter(|it| is_c_unit(it) && (with_main || *it != "main.c"));
        units.map(|path| self.in_driver(path)).collect()
    }

    fn in_driver(&self, path: &str) -> String {
        format!("labs/{}/driver/{path}", self.name)
    }

    fn cc(&self, mut args: Vec<String>, last: &[&str]) -> (Language, Vec<String>) {
        args.extend((!self.driver.is_empty()).then(|| format!("-I{}", self.in_driver(""))));
        let optimise = self.options.optimise.then_some(&"-O2");
        args.extend(CC_FLAGS.iter().chain(optimise).chain(last).map(|&flag| flag.into()));
        (Language::C, args)
    }

    fn rustc(&self, first: &[&str]) -> (Language, Vec<String>) {
        // Below level 2, the driver would share the answer's copies of generic functions,
        // and count its own steps.
        let optimise = ["-Copt-level=2", "-Coverflow-checks=on"];
        let optimise = if self.options.optimise { &optimise[..] } else { &[] };
        (
            Language::Rust,
            [first, &RUSTC_FLAGS, optimise].concat().into_iter().map(Into::into).collect(),
        )
    }
}
