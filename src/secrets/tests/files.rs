//! A file of secrets is masked however it is laid out or saved.

use super::*;

/// Tries the sample as it is, and as an editor on Windows saves it.
#[track_caller]
fn assert_masked_however_saved(path: &str, sample: &str) {
    assert_only_masked(path, sample);
    assert_only_masked(path, &format!("\u{feff}{}", sample.replace('\n', "\r\n")));
}

#[test]
fn a_kubernetes_secret_is_masked_in_any_layout() {
    for sample in [
        "kind: Secret\ndata:\n  a: «otter» # why\nmetadata:\n  name: shop\n",
        "stringData:\n    'a' : \"«an otter»\"\nkind:   'Secret'  # why\n",
        "kind: Secret\nstringData: {a: «otter», b: '«x, y»'}\ntype: Opaque\n",
        "{kind: Secret, stringData: {\n  a: «otter»\n}, type: Opaque}\n",
        "{\"data\":{\"a\":\"«otter»\"},\"kind\":\"Secret\",\"type\":\"Opaque\"}",
        "[\n\t{\n\t\t\"kind\": \"Secret\",\n\t\t\"data\": {\n\t\t\t\"a\": \"«otter»\"\n\t\t}\n\t}\n]",
        "kind: Secret\nstringData:\n  a: |-\n    «one: 1»\n\n    «# two»\n  b: «x»\ntype: Opaque\n",
        "kind: Secret\nstringData:\n  a:\n    «one»\n    «two»\n  b: \"«three»\n    «four»\"\n",
        "kind: Secret\ndata: &all\n  a: !!binary «otter»\n  b: &b «p(a)ss/word»\n",
        "items:\n- data:\n    a: «otter»\n  kind: Secret\n- data:\n    a: b\n  kind: ConfigMap\n",
        "kind: ConfigMap\ndata:\n  a: b\n--- # next\nkind: Secret\ndata:\n  a: «otter»\n",
        "kind: Secret\ndata:\n{{- if .Values.a }}\n  a: «otter»\n  b: {{ .Values.b }}\n{{- end }}\n",
        r#"{"last": "{\"data\":{\"a\":\"«otter»\"},\"kind\":\"Secret\"}\n"}"#,
        "extra:\n  - |\n    kind: Secret\n    data:\n      a: «otter»\nname: shop\n",
    ] {
        assert_masked_however_saved("deploy/shop.yaml", sample);
    }
    let script = "kubectl apply -f - <<E\nkind: Secret\ndata:\n  a: «otter»\nE\necho done\n";
    assert_masked_however_saved("a.sh", script);
    assert_untouched("a.yml", "kind: Job\nfrom:\n  kind: Secret\ndata:\n  a: b\n");
}

#[test]
fn an_environment_file_is_masked_in_any_layout() {
    for sample in [
        "export\tA\t=\t«otter»\n",
        "declare -x A=\"«otter»\"\n",
        "A: «otter»\n",
        "«setenv A otter»\n«set -x B otter»\n",
        "A=«one\\»\n«two»\n",
        "A=«\"one\" B=\"two\"»\n",
        "A=«'it'\\''s'»\n",
        "{\"A\": \"«otter»\"}\n",
    ] {
        assert_masked_however_saved(".env", sample);
    }
    for path in [
        "a/.env.prod.local",
        "shop.env.bak",
        ".envrc.local",
        ".dev.vars.staging",
    ] {
        assert_masked_however_saved(path, "A=«otter»\n");
    }
    assert_untouched(".envrc", "use flake\nif has nix; then\n  dotenv\nfi\n");
}

#[test]
fn a_file_of_logins_is_masked_under_any_of_its_names() {
    for path in ["_netrc", "ci/netrc", ".netrc.bak", "deploy.netrc"] {
        assert_masked_however_saved(
            path,
            "«machine a.io»\n  «login me»\n  «password»\n  «otter»\n",
        );
    }
    for path in ["pgpass", "PGPASS.CONF", ".pgpass_prod"] {
        assert_masked_however_saved(path, "# shop\n«db:5432:*:me:otter»\n«#db:5432:*:me:old»\n");
    }
    assert_untouched("netrc.py", "import os\n");
    assert_untouched("netrc.sh", "reboot\n");
    assert_untouched("htpasswd.yml", "- shell: reboot\n");
    assert_untouched("docs/netrc.md", "Some words\n");
}

#[test]
fn data_in_a_folder_or_a_file_named_secrets_is_masked() {
    for (path, sample) in [
        ("secrets/db", "«#ot=ter»\n"),
        ("db_password.txt", "«correct horse»\n"),
        (
            "ops/Secrets/prod/db.txt",
            "# shop\n«correct horse»\n«otter»\n",
        ),
        (".secrets/db.ini", "[shop]\ngraph = «otter»\n"),
        ("secret/db.json", "{\"graph\": [\"«otter»\"]}"),
        (
            "config/secrets.yml",
            "prod:\n  graph: «otter»\n  b: <%= ENV['B'] %>\n",
        ),
        (".streamlit/secrets.toml", "graph = \"«otter»\"\n"),
    ] {
        assert_masked_however_saved(path, sample);
    }
    for (path, text) in [
        ("src/secrets/mod.rs", "mod marks;\n"),
        ("packages/secrets/package.json", "{\n\"main\": \"a.js\"\n}"),
        ("roles/db/tasks/secrets.yml", "- shell: reboot\n"),
        ("locales/en/secrets.json", "{\"add\": \"Add one\"}"),
        ("bin/secrets", "#!/bin/sh\nreboot\n"),
        ("secrets/README.md", "Some words\n"),
        ("secrets/.gitignore", "*.txt\n"),
        ("secrets/db.ini.example", "graph = words\n"),
        (
            "secrets/store.yml",
            "apiVersion: v1\nkind: ExternalSecret\n",
        ),
        (".github/workflows/secrets.yml", "on: push\n"),
    ] {
        assert_untouched(path, text);
    }
}
