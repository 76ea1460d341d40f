"""A broker that wants TLS and a password."""

import shutil
import subprocess

import pytest

from tests.support import messages, samples, trained
from tests.support.kafka import Kafka, installed
from tests.support.needs import need, sqlite_only
from tests.support.waiting import free_port

pytestmark = [sqlite_only, pytest.mark.servers]

PASSWORD = "correct-horse"
LISTENER = """
listeners=CLIENT://{broker.servers},CONTROLLER://127.0.0.1:{controller},SECURE://127.0.0.1:{port}
listener.security.protocol.map=CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location={keys}
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required user_monitor="{password}";
listener.name.secure.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;
"""


def make_certificate(folder):
    """Self-signed, for 127.0.0.1. Returns the files of the key and the certificate."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return key, certificate


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """The broker, and the settings that reach its secure port."""
    need(installed() and shutil.which("openssl"), "this needs Java 17, Maven and OpenSSL")
    folder, broker, port = tmp_path_factory.mktemp("keys"), Kafka(), free_port()
    key, certificate = make_certificate(folder)
    (keys := folder / "both.pem").write_text(key.read_text() + certificate.read_text())
    modules = "org.apache.kafka.common.security"
    broker.properties = LISTENER.format(
        broker=broker, controller=broker.port + 1, port=port, keys=keys, modules=modules, password=PASSWORD
    )
    with broker:
        user = ("--entity-type", "users", "--entity-name", "monitor")
        broker.configure(*user, "--alter", "--add-config", f"SCRAM-SHA-512=[password={PASSWORD}]")
        login = {"kafka_username": "monitor", "kafka_password": PASSWORD}
        yield broker, login | {"kafka_servers": f"127.0.0.1:{port}", "kafka_ca_file": certificate}


@pytest.fixture
def new(tmp_path):
    return samples.write(tmp_path / "new.jsonl", samples.sample(20, seed=1, labelled=False))


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "PLAIN"])
def test_documents_and_results_travel_over_tls_with_sasl(monitor, db, settings, secure, new, mechanism):
    broker, login = secure
    broker.reset()
    trained.train(db, settings)
    monitor.settings |= login | {"kafka_sasl_mechanism": mechanism, "log_level": "debug"}
    assert "20 published" in monitor("import", new).stderr
    with monitor.running("worker") as worker:
        messages.wait_until_idle(broker, db, 20)
    assert len(messages.latest_results(broker)) == 20
    assert PASSWORD not in worker.log.read_text()


def test_a_wrong_password_or_an_untrusted_certificate_is_named(monitor, secure, new, tmp_path):
    monitor.settings |= secure[1]
    for command in (["import", new], ["worker"]):
        said = monitor(*command, kafka_password="wrong-password", status=1).stderr
        assert "refuses this client" in said
        assert "wrong-password" not in said
    other = make_certificate(tmp_path)[1]
    assert "certificate verify failed" in monitor("import", new, kafka_ca_file=other, status=1).stderr


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"kafka_servers": ""}, "needs Kafka"),
        ({"kafka_servers": "kafka://127.0.0.1"}, "must look like host:9092"),
        ({"kafka_username": "monitor"}, "both kafka_username and kafka_password"),
        ({"kafka_username": "a", "kafka_password": "b", "kafka_sasl_mechanism": "PLAIN"}, "unencrypted"),
        ({"kafka_ca_file": "missing.pem"}, "Cannot read certificates"),
    ],
)
def test_settings_that_cannot_work_are_refused(monitor, secure, wrong, cause):
    assert cause in monitor("worker", **{"kafka_servers": secure[0].servers} | wrong, status=1).stderr
