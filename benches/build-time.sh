#!/usr/bin/env bash
# What this crate adds to a user's debug build: from cold, and for 100 structs that derive it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
app=$(mktemp -d)
trap 'rm -rf "$app"' EXIT
cd "$app"
export CARGO_TARGET_DIR=$app/target CARGO_INCREMENTAL=0 TIMEFORMAT='%1R s'

mkdir src
cp "$root/Cargo.lock" .
cat >Cargo.toml <<'END'
[package]
name = "build-time"
edition = "2024"

[dependencies]
serde = { version = "1", features = ["derive"] }
serde_json = "1"
END

# Writes 100 structs of six fields, and a program that reads each with the function given.
write_program() {
    local derives=$1 read=$2
    for index in {1..100}; do
        cat <<END
#[derive($derives)]
pub struct Line$index {
    #[llm(min = 1)]
    pub id: u32,
    #[llm(not_blank, max_len = 40)]
    pub product: String,
    #[llm(one_of = ["new", "packed", "shipped"])]
    pub status: String,
    pub price: f64,
    pub note: Option<String>,
    pub tags: Vec<String>,
}
END
    done
    echo 'fn main() {'
    printf "    assert!($read(\"\").is_err());\n" {1..100}
    echo '}'
}

timed() {
    printf '%-48s' "$1"
    shift
    { time cargo "$@" --quiet; } 2>&1
}

time_program() {
    cargo check --quiet # So that the timed check leaves out the dependencies.
    touch src/main.rs
    timed "100 structs, $1: check" check
    timed "100 structs, $1: build" build
}

echo 'fn main() {}' >src/main.rs
cargo fetch --quiet
timed "cold: serde and serde_json" build
write_program serde::Deserialize 'serde_json::from_str::<Line%d>' | grep -v '#\[llm' >src/main.rs
time_program Deserialize

time_cold() {
    cargo fetch --quiet
    cargo clean --quiet
    timed "cold: those and llm-json-core, $1" build
}

echo 'fn main() {}' >src/main.rs
echo "llm-json-core = { path = \"$root/llm-json-core\", default-features = false }" >>Cargo.toml
time_cold "no features"
sed --in-place 's/, default-features = false//' Cargo.toml
time_cold "defaults"
write_program 'serde::Deserialize, llm_json_core::LlmOutput' \
    '<Line%d as llm_json_core::LlmOutput>::from_reply' >src/main.rs
time_program "with LlmOutput"
