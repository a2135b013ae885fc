//! Secrets in the forms that logs print, and lines that only look like them.

use super::*;

/// A value that no rule could take for a word.
const MADE_UP: &str = "Zq8walnutAA01";

/// Lines that hide whatever `%` stands for, even a plain word.
const WITH_ANY_SECRET: &[&str] = &[
    "+ env CI_JOB_TOKEN=% ./fetch-deps.sh",
    "+ export GITHUB_TOKEN='%'",
    "DB_PASS=%",
    "API_TOKEN+= %",
    "DB_PASSWORD=$'%'",
    "{'GITHUB_TOKEN': b'%'}",
    "+ curl -x bob:%@proxy:3128 a",
    "['curl', '-u', 'bob:%']",
    "    -u bob:% \\",
    "openssl rsa -passin pass:% -in a",
    "keytool -storepass % -list",
    "PGPASSWORD=% psql",
    "+ password=%",
    "DEPLOY_KEY=%",
    "NPM_AUTH=\"%\"",
    "FTP_PASSWORD=\t%",
    "//registry.example.org/:_authToken=%",
    "Server=db;Password=%;Encrypt=true",
    "aws_secret_access_key = %",
    "api_key = \"%\"",
    "  'API_TOKEN': '%',",
    r#"{"clientSecret":"%","user":"bob"}"#,
    r#"{"body": "{\"access_token\": \"%\"}"}"#,
    "  db_password: %",
    ":password => '%'",
    "os.environ['API_KEY'] = '%'",
    "<password>%</password>",
    "machine example.org login bob password %",
    "#define API_SECRET \"%\"",
    "cc -DAPI_KEY=\\\"%\\\" -c a.c",
    "cmake -DUPLOAD_TOKEN:STRING=% ..",
    "Picked up JAVA_TOOL_OPTIONS: -Dhttps.proxyPassword=%",
    "+ wget --password % https://example.org/a",
    "+ wget --http-password=% https://example.org",
    "Command '['tool', '--api-key', '%']' returned 1",
    "curl -H 'Authorization: Bearer %' https://example.org",
    "curl -H \"X-Api-Key: %\" https://example.org",
    "> PRIVATE-TOKEN: %",
    "Proxy-Authorization: Basic %",
    "+ curl -sS -u bob:% https://example.org",
    "+ curl -fsSLu bob:% https://example.org/a",
    "+ curl --proxy-user 'bob:%' https://example.org/a",
    "+ curl --user=bob:% https://example.org/a",
    "+ sshpass -p % scp a b:",
    "+ docker login -u bob -p % example.org",
    "fetch: https://example.org/a?ref=v1&private_token=%: Not Found",
    "GET /a?X-Amz-Signature=%&X-Amz-Date=1",
    "GET https://example.org/a?key=%",
    "GET https://example.org/a#access_token=%&state=1",
    "Authorization: Digest username=\"bob\", response=\"%\"",
    "fatal: unable to access 'https://%@example.org/'",
];

/// Lines that hide only a value that looks made up.
const WITH_MADE_UP_SECRET: &[&str] = &[
    "SECRET_KEY_BASE=%",
    "GITHUB_TOKEN_RO=% make",
    "key=%",
    "API_KEYS=%",
    "GITHUB_PAT=%",
    "npm config set _authToken %",
    "ENV API_TOKEN %",
    "  password %",
    "set(API_TOKEN \"%\")",
    "(\"API_TOKEN\", \"%\")",
    r#"{"tokens": ["%"]}"#,
    r#"<add key="ClearTextPassword" value="%" />"#,
    "using token: % for the upload",
    "    password = %",
    "Client(user=bob, password=%)",
    "sent Bearer % to the server",
    "TOKEN=%;",
];

const WITHOUT_SECRET: &[&str] = &[
    "configure: error: PATH_PASSWD=/usr/bin/passwd is not executable",
    "configure: error: bad value for --enable-token=pkcs11",
    "fetch: https://example.org/get?file=a-1.0.tar.gz&bypass=1: Not Found",
    "   12 |     token = user->password;",
    "   13 |     api_key = utf8buffer;",
    "x = a / b ?key=1 : 0; TOKEN=lexer->next(); MAX_TOKEN=1048576",
    "    auth_token = read_token(path)",
    "    password = args.password",
    "    return login(user=user, password=secret_text)",
    "    next_token = tok",
    "    auth_token: String,",
    "if (api_token == other) {",
    "error: unexpected token: 'else'",
    "error: unused manifest key: package.edition2024",
    "error: expected key=name",
    "error: unknown type name 'auth_token': see above",
    "error: --password is required",
    "usage: tool [--token TOKEN] [--password <password>]",
    "grep: /etc/passwd: Unreadable",
    "passwd: command not found",
    "src/token.c:12:3: error: auth.o: undefined symbol: Key::parse()",
    "PASS: test_utf8strings",
    "error: failed to select a version for the requirement `jsonwebtoken = \"^9.3\"`",
    "ssh-key = \"^0.6\" rpassword = \"^7\"",
    "google-auth: 2.23.0",
    "gpg: No public key: 4AEE18F83AFDEB23",
    "cc -DDEFAULT_KEY=KEY_ENTER",
    "cp auth_token.o lib64dir/auth_token.o",
    "--- PASS: TestX509cert (0.00s)",
    "AUTHOR=somebody KEYBOARD=colemak MONKEY=island",
    "TOKEN_TYPE=oauth2client SSH_KEY=~/.ssh/id USE_AUTH=ldap AUTH=yes",
    "TLS_KEY=certs/server.pem API_TOKEN= make",
    "checking for getpass... yes",
    "ac_cv_func_getpass=yes PWD=/wrkdirs/usr/ports",
    "git clone ssh://git@example.org/a.git",
    "GET https://example.org:8443/@scope/name@1.0?format=json",
    "HTTP 401: Authorization: required",
    "cc -DAPI_TOKEN=${TOKEN} task-runner-with-a-name-that-is-quite-long.c",
    "cc -I/usr/local/include/mysql -lcurl -pipe -u main -o a a.c",
    "-----BEGIN PUBLIC KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\n-----END PUBLIC KEY-----",
];

/// Each line with its secret, and as it is to be shown.
fn lines_and_masked() -> Vec<(String, String)> {
    let long = "a1B2".repeat(9);
    let shapes = [
        (
            "fetch: https://%@git.example.org/a.tgz: Unauthorized",
            "bob:p@ss",
        ),
        ("cannot reach postgres://%@db/x", "bob:a/b+c"),
        (r#"{"url": "https:\/\/%@example.org\/a"}"#, "bob:pw"),
        ("http_proxy=%@proxy.example.org:3128", "bob:pw"),
        ("+ env HTTP_AUTH=% fetch a", "basic:*:bob:pw"),
        ("DB_PASSWORD='%'", "my own phrase"),
        ("DB_PASSWORD=%", "123456"),
        ("+ env 'DB_PASSWORD=%' a", "my own phrase"),
        ("DB_PASSWORD=% a", r"my\ own"),
        ("DB_PASSWORD='%' a", r"ab'\''cd"),
        ("DB_PASSWORD=%", "walnut.pie"),
        ("DB_PASSWORD=%", "*p(q)x"),
        ("env DB_PASSWORD=% make", "wal&nüt9!"),
        ("AWS_SECRET_ACCESS_KEY=%", &format!("/{long}")),
        ("+ curl -u %: https://example.org", &long),
        ("remote: bad credentials %.", &format!("ghp_{long}")),
        ("error: % is revoked", &format!("glpat-{long}")),
        (
            "posting to https://hooks.slack.com/services/% failed",
            "T1/B2/abc",
        ),
        (
            "-----BEGIN RSA PRIVATE KEY-----\n%\n%\n-----END RSA PRIVATE KEY-----",
            &long,
        ),
        ("12:00 -----BEGIN PRIVATE KEY-----\n12:00 %\n<snip>", &long),
        ("<snip>\n%\n-----END OPENSSH PRIVATE KEY-----", "AQ=="),
        (
            r#""a": "-----BEGIN PRIVATE KEY-----%-----END PRIVATE KEY-----""#,
            &format!("\\n{long}\\n"),
        ),
    ];
    let plain = WITH_ANY_SECRET.iter();
    let made_up = plain.clone().chain(WITH_MADE_UP_SECRET);
    let all = (plain.map(|line| (*line, "walnuts")))
        .chain(made_up.map(|line| (*line, MADE_UP)))
        .chain(shapes);
    all.map(|(line, secret)| (line.replace('%', secret), line.replace('%', MASK)))
        .collect()
}

#[test]
fn a_credential_goes_and_the_text_around_it_stays() {
    let mut wrong = Vec::new();
    for (line, masked) in lines_and_masked() {
        if mask(&line) != masked || mask(&masked) != masked {
            wrong.push(mask(&line).into_owned());
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn paths_switches_code_and_sentences_stay() {
    let changed = WITHOUT_SECRET.iter().filter(|line| mask(line) != **line);
    assert_eq!(Vec::from_iter(changed.map(|line| mask(line))), [""; 0]);
}

#[test]
fn the_lines_around_a_line_change_nothing() {
    let mut lines = lines_and_masked();
    lines.extend(
        WITHOUT_SECRET
            .iter()
            .map(|line| (line.to_string(), line.to_string())),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let chosen = (0..random.usize(1..8)).map(|_| lines[random.usize(..lines.len())].clone());
        let (text, masked): (Vec<_>, Vec<_>) = chosen.unzip();
        assert_eq!(mask(&text.join("\n")), masked.join("\n"));
    }
}

#[test]
fn no_text_panics_or_loses_a_line() {
    let pieces = [
        "token",
        "PASSWORD",
        "=",
        ":",
        " ",
        "\"",
        "'",
        "\\",
        "\n",
        "é",
        "://",
        "@",
        "-u",
        "curl",
        "-----BEGIN PRIVATE KEY",
        "-----END PRIVATE KEY",
        "-----",
        "Bearer ",
        MADE_UP,
        "$",
        ".",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let text: String = (0..12)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        assert_eq!(
            mask(&text).matches('\n').count(),
            text.matches('\n').count(),
            "{text}"
        );
    }
}
