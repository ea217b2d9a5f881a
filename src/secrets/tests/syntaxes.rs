//! A random value near a secret's name is masked, whatever stands between them.

use super::*;

/// `§` stands for the value.
const SAMPLES: &[(&str, &str)] = &[
    ("a.yaml", "- name: DB_PASSWORD\n  value: §\n"),
    ("a.yml", "password: >-\n  §\n"),
    ("a.yml", "secrets:\n  billing: §\n"),
    ("web.config", "<add key=\"SmtpPassword\" value=\"§\"/>"),
    ("web.config", "<add value=\"§\" key=\"SmtpPassword\"/>"),
    ("a.plist", "<key>ApiKey</key>\n<string>§</string>"),
    ("a.xml", "<secret><![CDATA[§]]></secret>"),
    (
        "a.tf",
        "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}",
    ),
    ("a.py", "API_KEY_PROD = \"§\""),
    ("a.py", "X = \"§\"  # the API key"),
    ("a.py", "smtp.login(sender, '§')"),
    ("a.ts", "const clientSecret =\n  \"§\";"),
    ("a.js", "const value = process.env.DB_PASSWORD || \"§\";"),
    ("a.go", "var password string = \"§\""),
    ("a.go", "open(\"app:§@tcp(db:3306)/shop\")"),
    ("a.c", "char password[] = \"§\";"),
    ("a.h", "#define WIFI_PASSWORD \"§\""),
    ("Makefile", "API_TOKEN ?= §\n"),
    ("Dockerfile", "ENV DB_PASSWORD §\n"),
    ("build.gradle", "storePassword '§'"),
    ("redis.conf", "requirepass §\n"),
    ("a.sql", "CREATE USER app WITH PASSWORD '§';"),
    ("a.sh", "backup --password § --verbose"),
    ("a.sh", "curl -u admin:§ $URL"),
    ("config/master.key", "§"),
    ("config/credentials/production.key", "§\n"),
    ("a.csv", "user,password\nbob,§\n"),
    ("", "Set the API key to § for now."),
];

#[test]
fn a_random_value_is_masked_in_every_syntax() {
    let small_letters = &ALPHANUMERIC[26..52];
    for (seed, (path, sample)) in SAMPLES.iter().enumerate() {
        for alphabet in [ALPHANUMERIC, BASE64, HEX, UPPER, small_letters] {
            let value = generated(alphabet, 32, seed as u64);
            assert_only_masked(path, &sample.replace('§', &format!("«{value}»")));
        }
    }
}

#[test]
fn a_symbol_does_not_end_a_value() {
    for (seed, symbol) in "&(,<[.?)|}/#$%@".chars().enumerate() {
        let halves = generated(ALPHANUMERIC, 32, seed as u64);
        let value = format!("«{}{symbol}{}»", &halves[..11], &halves[11..]);
        for (path, sample) in [
            ("a.yml", "db:\n  password: §\n"),
            ("a.properties", "db.password=§\n"),
            ("a.cs", "Open(\"Server=db;Password=§;Encrypt=false\");"),
            ("a.py", "connect('postgres://app:§@localhost/shop')"),
            ("a.py", "# password: §\n"),
        ] {
            assert_only_masked(path, &sample.replace('§', &value));
        }
    }
}

#[test]
fn a_chosen_password_is_masked_near_its_name() {
    for (path, sample) in [
        ("a.py", "get(url, auth=('bob', '«rocket19»'))"),
        ("a.php", "$user->password = Hash::make('«Dragon2020!»');"),
        (
            "a.yml",
            "DBPassword:\n  Type: String\n  Default: «Dragon2020!»\n",
        ),
        (
            "a.tf",
            "variable \"password\" {\n  type = string\n  default = \"«swordfish»\"\n}",
        ),
        (
            "a.xml",
            "<name>db.password</name>\n<value>«swordfish»</value>",
        ),
        (
            "a.properties",
            "url=jdbc:oracle:thin:erp/«swordfish»@db:1521/erp",
        ),
        ("Dockerfile", "RUN echo 'root:«Dragon2020!»' | chpasswd"),
        ("README.md", "- **Password:** «swordfish7»"),
        ("a.sh", "PGPASSWORD=«swordfish» psql -h db"),
        (
            "inventory/prod",
            "web1 ansible_password=«swordfish» ansible_port=22",
        ),
    ] {
        assert_only_masked(path, sample);
    }
}

#[test]
fn keys_of_small_letters_do_not_pass_as_words() {
    for seed in 0..500 {
        let key = generated(&ALPHANUMERIC[26..52], 32, seed);
        assert_eq!(
            mask("a.py", &format!("token = '{key}'")),
            "token = '[masked]'"
        );
    }
}

#[test]
fn a_list_of_secrets_is_masked_to_its_end() {
    let mut sample = "api_keys:\n".to_owned();
    for seed in 0..30 {
        sample.push_str(&format!("  - «{}»\n", generated(HEX, 40, seed)));
    }
    assert_only_masked("a.yml", &sample);
}
