use super::{Layout, Outline, Rank};
use crate::masked::{Masked, MaskedStr};

fn layout(path: &str, text: &str) -> Layout {
    let lines: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
    Layout::new(path, &lines)
}

/// Checks that indentation counts in each line that holds KEEP, and in none that holds FREE.
#[track_caller]
fn check_indentation(path: &str, text: &'static str) {
    let layout = layout(path, text);
    for (index, line) in text.lines().enumerate() {
        let essence = |text: &'static str| layout.essence(index, text.as_bytes());
        let is_kept = essence(line).is_none() || essence(line) != essence(line.trim_start());
        if line.contains("KEEP") || line.contains("FREE") {
            assert_eq!(is_kept, line.contains("KEEP"), "{line:?} in {text:?}");
        }
    }
}

#[test]
fn indentation_counts_inside_strings() {
    let samples = [
        ("a.js", "a = `\n KEEP ${f(`\n KEEP`, {})}\n KEEP`;\n FREE"),
        ("a.ts", "a = /[/`]/; // `\n FREE\nb = `\n KEEP`; c = /`/"),
        (
            "a.rs",
            "f('\"', \"\n KEEP\");\n FREE\nr#\"\"\n KEEP\"#;\n FREE",
        ),
        (
            "a.rs",
            "fn f<'a>(c: char) { '\\\"' }\n FREE \"\\\"\n KEEP\"",
        ),
        ("a.go", "a := '`'\n FREE `\\\n KEEP\\`\n FREE"),
        ("a.cpp", "R\"x(\n KEEP)\"\n KEEP)x\";\n FREE"),
        (
            "a.c",
            "a = \"b\\\n KEEP\";\n FREE\n#define A \\\n KEEP\n FREE",
        ),
        ("A.java", "s = \"\"\"\n KEEP \"\n KEEP\"\"\";\n FREE"),
    ];
    for (path, text) in samples {
        check_indentation(path, text);
    }
}

#[test]
fn indentation_counts_everywhere_in_a_file_that_is_not_understood() {
    for path in [
        "a.py", "a.yml", "Makefile", "a.md", "a.sh", "a.rb", "a.sql", "a.xml",
    ] {
        check_indentation(path, "a:\n KEEP");
    }
    check_indentation("a.js", " KEEP `never closed");
}

fn definitions(path: &str, text: &'static str) -> String {
    let text = Masked::from(text);
    let lines: Vec<MaskedStr> = text.masked_lines().collect();
    let mut names = Vec::new();
    for found in Outline::new(&lines, &layout(path, &text)).definitions(|_, _| true) {
        names.push(format!("{} {}-{}", found.name, found.first, found.last));
    }
    names.join(", ")
}

const C: &str = "\
#define SIZE \\
  4
/* Why. */
static const char * const limit[SIZE + 1] = {0};
static struct node *make(int b,
    int c)
{
#if X
  each(b) {
    limit = make(SIZE,
      c);
  }
#endif
out:
  return 0;
}
int declared(int a,
  int b);
struct node {
  int b;
};";

const RUST: &str = "\
impl<T> Show for Box<T> {
    pub(crate) fn show(
        &self,
    ) -> u8
    where
        T: A,
    {
        match f(a) {
            _ => 1,
        }
    }
}";

const PYTHON: &str = "\
class A(B):
    def f(self):
        s = '''
x
'''

        return s

x = 1";

const GO: &str = "\
func (s *S) Run(a int) error {
    if f(a) {
        g()
    }
}
type S struct {
    a int
}";

const TYPESCRIPT: &str = "\
export const f = async (a) => {
  each(a, () => {
    g();
  });
};
it('works', () => {
  f();
});
class A {
  async run(): Promise<B> {
    f();
  }
}";

#[test]
fn definitions_are_found_in_many_languages() {
    assert_eq!(definitions("a.c", C), "make 5-16, node 19-21");
    assert_eq!(definitions("a.rs", RUST), "Box 1-12, show 2-11");
    assert_eq!(definitions("a.py", PYTHON), "A 1-7, f 2-7");
    assert_eq!(definitions("a.go", GO), "Run 1-5, S 6-8");
    let expected = "f 1-5, 'works' 6-8, A 9-13, run 10-12";
    assert_eq!(definitions("a.ts", TYPESCRIPT), expected);
    let ruby = "module A\n  def self.ok?\n    1\n  rescue\n    2\n  end\nend";
    assert_eq!(definitions("a.rb", ruby), "A 1-7, ok? 2-6");
}

#[test]
fn a_name_finds_its_definitions_and_not_its_uses() {
    let text = Masked::from(C);
    let lines: Vec<MaskedStr> = text.masked_lines().collect();
    let outline = Outline::new(&lines, &layout("a.c", &text));
    assert_eq!(outline.find("SIZE", "c"), [(Rank::Other, 1, 2)]);
    assert_eq!(outline.find("limit", "c"), [(Rank::Other, 3, 4)]);
    assert_eq!(outline.find("make", "c"), [(Rank::Other, 5, 16)]);
}
