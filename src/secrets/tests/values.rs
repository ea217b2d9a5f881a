use super::*;
use crate::secrets::{can_hold_comment, holds_values};

#[test]
fn a_password_in_a_url_blocks_only_when_it_and_the_host_look_real() {
    let url = |password: &str, host: &str| format!("postgres://app:{password}@{host}/shop");
    let real = generated(ALPHANUMERIC, 20, 1);
    assert!(blocks("a.py", &url(&real, "db.acme.io:5432")));
    assert_eq!(
        mask("a.py", &url(&real, "db.acme.io")),
        url("[masked]", "db.acme.io")
    );
    for (password, host) in [
        (&*real, "localhost"),
        (&real, "db.example.com"),
        ("p@ss", "a.io"),
        ("password", "a.io"),
    ] {
        assert_only_masked("a.py", &url(&format!("«{password}»"), host));
    }
    for password in [
        "${DB_PASSWORD}",
        "$PASSWORD",
        "{password}",
        "<password>",
        "%s",
        "****",
        "",
    ] {
        assert_untouched("a.py", &url(password, "db.acme.io"));
    }
    assert_untouched(
        "a.md",
        "ssh://git@host:22/a https://host:8080/@me http://host:80?to=a@b.io",
    );
}

#[test]
fn named_literals_are_masked_and_never_block() {
    let token = generated(ALPHANUMERIC, 32, 2);
    for (path, sample) in [
        ("a.py", "password = \"«hunter2»\""),
        ("a.py", "DB_PASSWORD: str = '«swordfish7»'"),
        ("a.py", "os.getenv('DB_PASSWORD', '«hunter2»')"),
        ("a.py", "config['SECRET_KEY'] = b'«k$(9x!_+2#a@^z»'"),
        (
            "a.rs",
            &format!("const API_KEY: &'static str = \"«{token}»\";"),
        ),
        ("a.go", &format!("authToken := \"«{token}»\"")),
        ("a.rb", &format!("{{ :secret => '«{token}»' }}")),
        (
            "a.json",
            &format!("\"{{\\\"x-api-key\\\": \\\"«{token}»\\\"}}\""),
        ),
        ("a.java", "login.setPassword(\"«hunter22»\");"),
        ("a.js", "if (password === '«letmein99»') {"),
        (
            "a.yml",
            "db:\r\n  password: «swordfish»\r\n  port: 5432\r\n",
        ),
        ("a.yml", "- name: DB_PASSWORD\n  value: «swordfish»\n"),
        (
            "a.yml",
            "password: «correct horse battery staple» # rotate\n",
        ),
        ("a.yml", "url: ${DB_PASSWORD:-«swordfish»}\n"),
        (
            "a.properties",
            "db.password=«summer(2024»\njwt.secret=«opensesame»\n",
        ),
        ("redis.conf", "requirepass «swordfish»\n"),
        (
            "a.sh",
            "curl -u admin:«swordfish» $URL && mysql -p«swordfish» shop",
        ),
        ("secrets/db.txt", "«swordfish»\n"),
        (
            "a.yml",
            "data:\n  a: «swordfish»\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  a: b\n",
        ),
        ("a.xml", "<password>«swordfish»</password>"),
        ("a.cs", "\"Server=db;Password=«Summer2024!»;Pooling=true\""),
        (".npmrc", &format!("//npm.acme.io/:_authToken=«{token}»")),
        ("", &format!("401: GET /v1?api_key=«{token}»&page=2")),
    ] {
        assert_only_masked(path, sample);
    }
}

#[test]
fn the_name_says_which_files_hold_values() {
    for path in [
        ".env",
        "app/.env.local",
        ".ENV",
        "prod.env",
        ".env-staging",
        "env.local",
        "env.bak",
        "config/env_backup",
        "dotenv.prod.old",
        ".envrc",
        "home/.netrc",
        ".pgpass",
    ] {
        assert!(holds_values(path), "{path}");
    }
    for path in [
        "",
        ".env.example",
        "sample.env",
        ".env.d.ts",
        "env.rs",
        "env",
        "env.yml",
        "env-setup",
        "env.bak.py",
        ".environment",
        ".env/site.py",
    ] {
        assert!(!holds_values(path), "{path}");
    }
}

#[test]
fn every_value_of_an_environment_file_is_masked() {
    let lines = [
        "\u{feff}PORT=«80»",
        "# A comment: it stays",
        "export NAME = «two words» # why",
        "# OLD=«a#b»",
        "EMPTY=",
        "A=\"«é \\\" x»\"",
        "B='«one»",
        "«two=2»'",
        "C=${OTHER}",
        "D=$(cat file)",
        "E=«${X:-fallback}»",
        "F=«\"unclosed»",
        "…",
        "«the-rest-of-some-value»",
        "source other.env",
        "G=«pa$$word»",
        "H=«$ecret!»",
    ];
    assert_only_masked(".env", &lines.join("\r\n"));
    assert_only_masked(
        ".netrc",
        "# work\n«machine a.io login me password swordfish»\n",
    );
    assert_untouched(".env.example", "PORT=80\nAPI_KEY=your-key-here\n");
}

#[test]
fn a_token_has_one_digest_whatever_holds_it() {
    let token = github_token(3);
    let digest = |path, text: String| {
        let secret = find(path, &text).into_iter().find(|secret| secret.blocks);
        secret.unwrap().digest
    };
    let alone = digest("a.py", format!("'{token}'"));
    assert_eq!(digest(".env", format!("GH=\"token {token}\"\n")), alone);
    assert_eq!(
        digest(".netrc", format!("login me password {token}")),
        alone
    );

    let key = key_lines("PRIVATE KEY", 3);
    assert_eq!(
        digest("a.json", key.join("\\n")),
        digest("a.pem", key.join("\r\n"))
    );
}

#[test]
fn only_known_formats_with_comments_can_hold_one() {
    for path in ["a.py", "Dockerfile", "k8s/a.yml", "README.md", "a.jsonc"] {
        assert!(can_hold_comment(path), "{path}");
    }
    for path in [
        "google-services.json",
        "a.ipynb",
        "a.csv",
        "id_rsa",
        "a.json.j2",
        "",
    ] {
        assert!(!can_hold_comment(path), "{path}");
    }
}

#[test]
fn a_shell_variable_in_prose_holds_its_password() {
    assert_only_masked("", "Run PGPASSWORD=«hunter2» psql");
    assert_only_masked("a.md", "Run DB_PASSWORD=«hunter2» make");
    assert_untouched("", "It sets password=hashed2 first");
}
