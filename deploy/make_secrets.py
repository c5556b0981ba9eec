"""Make the stack's passwords and certificates: python deploy/make_secrets.py [PROJECT_FOLDER]"""

import secrets
import shlex
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

VALID = timedelta(days=730)


def certificate(name, key, authority_key):
    now, is_authority = datetime.now(UTC), key is authority_key
    usage = dict.fromkeys(
        (
            "content_commitment",
            "key_encipherment",
            "data_encipherment",
            "key_agreement",
            "encipher_only",
            "decipher_only",
        ),
        False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN=markerlab-{name}"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=markerlab-ca"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + VALID)
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        .add_extension(
            x509.KeyUsage(digital_signature=True, key_cert_sign=is_authority, crl_sign=is_authority, **usage),
            critical=True,
        )
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False
        )
        .sign(authority_key, hashes.SHA256())
        .public_bytes(Encoding.PEM)
    )


def certificates():
    """The authority's key is never written, so nobody can issue another certificate."""
    authority = ec.generate_private_key(ec.SECP256R1())
    files = {"ca.pem": certificate("ca", authority, authority)}
    for role in ("scheduler", "worker", "client"):
        key = ec.generate_private_key(ec.SECP256R1())
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        files[f"{role}.pem"] = private + certificate(role, key, authority)
    return files


def main(project):
    folder, env = project.resolve() / "deploy" / "secrets", project / ".env"
    if not env.exists():  # the database keeps its first password, so these are made only once
        names = ("POSTGRES_PASSWORD", "MLFLOW_ADMIN_PASSWORD", "MLFLOW_SECRET_KEY", "MARKERLAB_TOKEN")
        project.mkdir(parents=True, exist_ok=True)
        env.touch(0o600)
        env.write_text("".join(f"{name}={secrets.token_hex(24)}\n" for name in names))
    if folder.exists():
        sys.exit(f"{folder} exists, and is never overwritten. To renew the certificates, remove it first.")
    chosen = dict(line.split("=", 1) for line in env.read_text().splitlines() if "=" in line)
    client = {
        "MLFLOW_TRACKING_URI": "http://127.0.0.1:5000",
        "MLFLOW_TRACKING_USERNAME": "admin",
        "MLFLOW_TRACKING_PASSWORD": chosen["MLFLOW_ADMIN_PASSWORD"],
        "MARKERLAB_TOKEN": chosen["MARKERLAB_TOKEN"],
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(folder / "ca.pem"),
        "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": str(folder / "client.pem"),
    }
    auth = (
        "[mlflow]\ndefault_permission = NO_PERMISSIONS\nadmin_username = admin\nauth_cache_ttl_seconds = 60\n"
        f"database_uri = postgresql://mlflow:{chosen['POSTGRES_PASSWORD']}@postgres:5432/mlflow\n"
    )
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in client.items())
    # The folder keeps others out. Its files are readable, since containers mount them as another user.
    folder.mkdir(0o700, parents=True)
    for name, content in (
        certificates() | {"auth.ini": auth.encode(), "client.env": exports.encode()}
    ).items():
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o644)
    print(f"Wrote {env} and {folder}. Next: docker compose up -d --build; source {folder / 'client.env'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1])
