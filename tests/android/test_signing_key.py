import os
import re
import stat
import subprocess
from pathlib import Path

GRADLE = Path(__file__).parents[2] / "android-app/tools/gradle"


def read_signing_fingerprints(keystore):
    """Returns the SHA-256 of the certificates with which the debug and release builds would be signed."""
    environment = os.environ | {"SUREFIX_KEYSTORE": str(keystore), "SUREFIX_KEYSTORE_PASSWORD": ""}
    report = subprocess.check_output([GRADLE, "--quiet", ":app:signingReport"], env=environment, text=True)
    return set(re.findall(r"SHA-256: (\S+)", report))


def run_keytool(*arguments):
    return subprocess.run(["keytool", *arguments], capture_output=True, text=True)


def test_the_key_of_release_0_1_0_signs_every_build(tmp_path):
    store = ["-keystore", tmp_path / "android.p12", "-storepass", "surefix", "-alias", "surefix"]
    run_keytool("-genkeypair", *store, "-keyalg", "RSA", "-dname", "CN=Surefix").check_returncode()
    expected = re.search(r"\(SHA-256\): (\S+)", run_keytool("-list", *store).stdout)[1]

    assert read_signing_fingerprints(tmp_path / "android.p12") == {expected}


def test_a_new_key_gets_a_random_private_password(tmp_path):
    keystore, password_file = tmp_path / "android.p12", tmp_path / "android.p12.password"

    assert len(read_signing_fingerprints(keystore)) == 1
    assert run_keytool("-list", "-keystore", keystore, "-storepass", "surefix").returncode != 0
    assert run_keytool("-list", "-keystore", keystore, "-storepass:file", password_file).returncode == 0
    assert {stat.S_IMODE(path.stat().st_mode) for path in (keystore, password_file)} == {0o600}
