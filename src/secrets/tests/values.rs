use super::*;
use crate::secrets::holds_values;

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
        ("a.py", "DB_PASSWORD: str = '«swordfish»'"),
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
        ("a.js", "if (password === '«letmein»') {"),
        (
            "a.yml",
            "db:\r\n  password: «swordfish»\r\n  port: 5432\r\n",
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
fn code_about_secrets_stays_visible() {
    for (path, text) in [
        ("a.py", "password = request.form['password']"),
        ("a.py", "connect(password=new_password2, token=self.token2)"),
        ("a.py", "token = base64_encode(sha256(seed))"),
        ("a.py", "password = f\"{prefix}-suffix1\""),
        (
            "a.ts",
            "interface Login { password: string; token: Uint8Array }",
        ),
        (
            "a.ts",
            "{ password: 'required', apiKey: 'OPENAI_API_KEY', token: 'identifier' }",
        ),
        (
            "a.ts",
            "log('password: ' + password + ', token: '+token2+' sent')",
        ),
        (
            "a.ts",
            "const PASSWORD = 'new-password', hint = { password: 'Enter your password' };",
        ),
        (
            "a.sh",
            "PASSWORD=\"x$(reboot)\" TOKEN=$GITHUB_TOKEN SECRET=`reboot2now`",
        ),
        (
            "a.yml",
            "password: ${{ secrets.DB_PASSWORD }}\nprivate_key: /etc/keys/server2.pem\nkey: cache-v2",
        ),
        ("a.rs", "const HCI_BYPASS: u64 = 0x0000000000000010;"),
    ] {
        assert_untouched(path, text);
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
        ".environment",
        ".env/site.py",
    ] {
        assert!(!holds_values(path), "{path}");
    }
}

#[test]
fn every_value_of_an_environment_file_is_masked() {
    let sample = "\u{feff}PORT=«80»\r\n# A comment: it stays\r\nexport NAME = «two words» # why\r\n# OLD=«a#b»\r\nEMPTY=\r\n\
                  A=\"«é \\\" x»\"\r\nB='«one»\r\n«two=2»'\r\nC=${OTHER}\r\nD=$(cat file)\r\nE=«${X:-fallback}»\r\n\
                  F=«\"unclosed»\r\n…\r\n«the-rest-of-some-value»\r\nsource other.env\r\nG=«pa$$word»\r\nH=«$ecret!»";
    assert_only_masked(".env", sample);
    assert_only_masked(
        ".netrc",
        "# work\n«machine a.io login me password swordfish»\n",
    );
    assert_untouched(".env.example", "PORT=80\nAPI_KEY=your-key-here\n");
}

#[test]
fn a_token_in_an_environment_file_is_one_secret_with_its_own_name() {
    let found = find(".env", &format!("A=1\nGH=\"token {}\"\n", github_token(3)));
    let summary: Vec<_> = found
        .iter()
        .map(|secret| (secret.kind, secret.line, secret.blocks))
        .collect();
    assert_eq!(
        summary,
        [
            ("value in an environment file", 1, false),
            ("GitHub token", 2, true)
        ]
    );
}
