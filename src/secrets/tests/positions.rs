//! Weak values that their position gives away, and what must stay visible beside them.

use super::*;

#[test]
fn an_argument_after_a_user_is_masked_on_any_line_of_the_call() {
    for sample in [
        "new PDO(\n    $dsn,\n    'shop',\n    '«Rk4mTo9aLe»'\n);",
        "conn.simple_bind_s(dn, \"«7%KA+NoRTE*»\")",
        "open(host, DB_USER, '«Rk4mTo9aLe»')",
        "get(url, auth=('ops', '«Rk4mTo9aLe»'))",
        "add('admin', '«TigerMoth31»')",
    ] {
        assert_only_masked("a.php", sample);
    }
    let value = generated(ALPHANUMERIC, 24, 1);
    assert_only_masked("a.c", &format!("begin(\n  home,\n  \"«{value}»\"\n);"));
    assert_untouched("a.py", "connect(host, 'shop_eu', 'utf8mb4', 'db1.acme.io')");
    assert_untouched("a.py", "login(user, 'password1=' + typed + '&v=2')");
}

#[test]
fn a_value_with_many_symbols_is_masked_but_terse_code_is_not() {
    for (path, sample) in [
        (
            "a.cs",
            "new NetworkCredential(\"mail\", \"«t%-E_a!on__-»\");",
        ),
        ("a.spec.ts", "field('Password').fill('«an_4!1+Er&T=^#»');"),
        ("a.yml", "password: «t%-E_a!on+e-»\n"),
    ] {
        assert_only_masked(path, sample);
    }
    for code in [
        "^[^@]+@[A-F]+$",
        "%Y%m%d+%H",
        "$u1@$h1:$p1",
        "#{u1}@#{h1}",
        "a=1&b=2&c=3",
        "n>0&&a!=B",
    ] {
        assert_untouched("a.rb", &format!("check(password, \"{code}\")"));
    }
}

#[test]
fn a_password_within_a_setting_is_masked() {
    for (path, sample) in [
        ("haproxy.cfg", "stats auth admin:«red-swordfish»\n"),
        ("a.yml", "BASIC_AUTH: \"ops:«swordfish»\"\n"),
        ("a.js", "get({ auth: 'ops:«TigerMoth31»' })"),
        ("a.cfg", "username ops password 0 «swordfish»\n"),
        ("a.cfg", "snmp-server community «swordfish» RW\n"),
    ] {
        assert_only_masked(path, sample);
    }
    assert_untouched("a.yml", "auth: role:operators\ncreds: ops:${PASSWORD}\n");
    assert_untouched("a.php", "middleware('auth', 'throttle:attempts');");
}

#[test]
fn well_known_files_of_logins_are_masked() {
    assert_only_masked("ppp/chap-secrets", "# client\n«shop * swordfish *»\n");
    assert_only_masked("userlist.txt", "; users\n\"app\" \"«swordfish»\"\n");
    assert_untouched("userlist.txt", "alice\nbob\n");
}

#[test]
fn a_default_is_masked_anywhere_in_the_block_of_its_name() {
    for sample in [
        "DBPassword:\n  Type: String\n  NoEcho: true\n  Default: «swordfish»\n",
        "- name: db_password\n  type: string\n  default: «swordfish»\n",
        "\"password\": {\n  \"type\": \"string\",\n  \"default\": \"«swordfish»\"\n}",
    ] {
        assert_only_masked("a.yml", sample);
    }
    assert_untouched(
        "a.yml",
        "password:\n  type: text\nsize:\n  default: large\n",
    );
    assert_untouched("a.yml", "password:\n  hash:\n    default: strong\n");
}

#[test]
fn translations_and_captions_stay() {
    assert_untouched("fi.json", "{\"password\": \"Salasana\"}");
    assert_untouched("web/pt-BR.yml", "password: Palavra-chave\n");
    assert_untouched("form.yml", "password: Kennwort\napiKey: API-Schlüssel\n");
    assert_only_masked("de.json", "{\"password\": \"«Dragon2020!»\"}");
    assert_only_masked("de-prod.yml", "password: «Swordfish»\n");
}

#[test]
fn a_mark_leaves_the_syntax_beside_it() {
    let plain = generated(ALPHANUMERIC, 24, 1);
    let with_symbol = format!("{plain}#{}", generated(ALPHANUMERIC, 6, 2));
    for value in [&*plain, &with_symbol, "swordfish"] {
        for (path, sample) in [
            ("a.yml", "- {name: SMTP_PASS, value: §}\n"),
            ("a.yml", "env: [{name: SMTP_PASS, value: §}]\n"),
            ("a.yml", "db: {password: §, port: 5432}\n"),
            ("a.yml", "ROOT_PASSWORD: ${DB_PASS:-§}\n"),
            ("a.sh", "mysqldump -u backup -p§ shop\n"),
        ] {
            assert_only_masked(path, &sample.replace('§', &format!("«{value}»")));
        }
    }
    let escaped = format!("\"curl -H \\\"Authorization: Bearer «{plain}»\\\" $URL\"");
    assert_only_masked("a.ipynb", &escaped);
}

#[test]
fn a_login_is_masked_in_a_variable_of_any_name() {
    for (path, sample) in [
        ("a.sh", "GRAPH=neo4j:«Garden2013!»\n"),
        ("a.sh", "export GRAPH=\"admin:«swordfish»\"\n"),
        ("a.py", "GRAPH = 'neo4j:«TigerMoth31»'"),
        ("a.py", "GRAPH = 'ops@acme.io:«TigerMoth31»'"),
        (
            "a.js",
            "const graph = 'app:«swordfish»@db.acme.io:5432/shop';",
        ),
        ("a.py", "graph = 'erp/«swordfish»@db.acme.io:1521/erp'"),
        ("a.yml", "graph: app:«swordfish»@10.0.0.7\n"),
        ("a.json", "{\"graph\": \"ops:«sunshine42»\"}"),
        ("a.xml", "<graph>ops:«TigerMoth31»</graph>"),
        (
            "a.rs",
            "let graph = \"host=db user=app password=«swordfish» dbname=a\";",
        ),
        ("a.cs", "var graph = \"Pwd=«swordfish»;Server=db\";"),
        (
            "A.java",
            "graph = \"jdbc:mysql://db/a?user=root&password=«swordfish»\";",
        ),
    ] {
        assert_only_masked(path, sample);
    }
    for pair in [
        "postgres:alpine3.18",
        "ubuntu:jammy-20240111",
        "node:bookworm@sha256:9f2c",
        "admin:changelist",
        "pkg:pypi/packaging@26.3",
        "mailto:robert91@acme.io",
        "com.acme:log4jcore:2.1",
        "xs:base64Binary",
        "git:git@acme.io:shop/api",
        "app:${PASSWORD}@db.acme.io",
    ] {
        assert_untouched("a.py", &format!("GRAPH = '{pair}'"));
    }
}
