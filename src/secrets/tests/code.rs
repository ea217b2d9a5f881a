//! What a reviewer must see stays visible, however much it speaks of secrets.

use super::*;

#[test]
fn expressions_rules_and_references_stay() {
    for (path, text) in [
        (
            "A.java",
            r#"run("select 1 where password='"+password+"'");"#,
        ),
        ("a.js", r#"run('select 1 where password="'+md5(pw2)+'"');"#),
        (
            "a.php",
            r#"run("select 1 where password='".$password."'");"#,
        ),
        ("a.php", r#"run("select 1 where password='$password'");"#),
        (
            "a.php",
            "'password' => 'required|min:12', 'token' => 'nullable|min:1'",
        ),
        (
            "a.php",
            "Route::put('/password', 'PasswordController@update');",
        ),
        (
            "a.py",
            "create(\n    password=hashed,\n    token=plaintext2,\n)",
        ),
        ("a.py", "password = request.form['password']"),
        ("a.py", "token = base64_encode(sha256(seed))"),
        ("a.py", "password = f\"{prefix}-suffix1\""),
        ("a.py", "password = 'swordfish'"),
        (
            "a.py",
            "PASSWORD_RULE = r'^(?=.*[A-Z])(?=.*[0-9])[A-Za-z0-9!@#$%^&*]{8,}$'",
        ),
        (
            "a.py",
            "TOKEN_SIGNS = 'abcdefghijklmnopqrstuvwxyz0123456789'",
        ),
        (
            "A.java",
            "SecretKeyFactory.getInstance(\"PBKDF2WithHmacSHA256\")",
        ),
        ("a.go", "key := tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
        (
            "a.go",
            "dsn := fmt.Sprintf(\"%s:%s@tcp(%s)/db\", user, password, host)",
        ),
        (
            "a.ts",
            "interface Login { password: string; token: Uint8Array }",
        ),
        ("a.ts", "{ password: 'required', apiKey: 'OPENAI_API_KEY' }"),
        (
            "a.ts",
            "log('password: ' + password + ', token: '+token2+' sent')",
        ),
        ("a.rs", "const KEY_MIX: u64 = 0x9e3779b97f4a7c15;"),
        (
            "a.sh",
            "PASSWORD=\"x$(reboot)\" TOKEN=$GITHUB_TOKEN SECRET=`reboot2now`",
        ),
        (
            "a.sh",
            "docker login -u \"$USER\" -p \"$PASSWORD\"; docker run -u 1000:1000",
        ),
        (
            "a.sh",
            "DB_PASSWORD=$(vault kv get -field=password shop/db)",
        ),
        ("a.go", "// ipnTKAKeytoTKAKeyV1 converts a key."),
        (
            "a.json",
            "{\"login\": \"robert91\", \"guzzlehttp/guzzle\": \"^7.0\"}",
        ),
        ("a.js", "if (accessToken['x5t#S256']) {"),
        ("Makefile", "rotate-secret: check-env\n"),
        (
            "a.yml",
            "password: ${{ secrets.DB_PASSWORD }}\nprivate_key: /etc/keys/a2.pem",
        ),
        (
            "a.yml",
            "password: required|min:12\nid-token: write\nkey: cache-v2",
        ),
        (
            "a.yml",
            "password: !Ref DbPassword\ntoken: *shared\nsecret: redis-credentials",
        ),
        ("a.yml", "password:\n  minLength: 12\nuse_password: false"),
        (
            "a.tf",
            "password = random_password.db.result\nsecret = var.client_secret",
        ),
        ("locales/de.json", "{\"password\": \"Kennwort\"}"),
    ] {
        assert_untouched(path, text);
    }
}

#[test]
fn ids_and_public_values_stay_beside_a_secrets_name() {
    let commit = generated(HEX, 40, 1);
    let base64 = generated(BASE64, 44, 1);
    let certificate = key_lines("CERTIFICATE", 1).join("\n");
    let uuid = "3f2b8c1e-9d4a-4b7e-8c55-0a1d6e7f9b23";
    for (path, text) in [
        ("a.yml", format!("- uses: acme/create-token@{commit}")),
        (
            "a.yml",
            format!("secret: true\nclient_id: {uuid}\nsha256: {base64}"),
        ),
        ("a.yml", format!("public_key: {base64}")),
        ("a.yml", format!("secret_chain: |\n{certificate}")),
        ("go.sum", format!("acme.io/token v1.0.0 h1:{base64}")),
        (
            "",
            format!("Fix the token check that {commit} broke, see 3f9a01b."),
        ),
        ("", format!("The password of session {uuid} is logged.")),
        (
            "",
            format!("src/tokens/{commit}/add_token_{}.py", &commit[..12]),
        ),
        (
            "",
            "It passes `password=hashed2` and `token=self.token`.".to_owned(),
        ),
    ] {
        assert_untouched(path, &text);
    }
}
