//! libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`, on rustls.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::url::malformed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone, Default)]
pub(super) struct Tls {
    mode: Option<Mode>,
    /// Without it, the system's authorities are the trusted ones.
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Tls {
    /// Takes a URL option, if it is one of TLS's.
    pub fn set(&mut self, key: &str, value: &str) -> Result<bool> {
        match (key, value) {
            ("sslmode", "disable") => self.mode = Some(Mode::Disable),
            ("sslmode", "allow" | "prefer") => self.mode = Some(Mode::Prefer),
            ("sslmode", "require") => self.mode = Some(Mode::Require),
            ("sslmode", "verify-ca") => self.mode = Some(Mode::VerifyCa),
            ("sslmode", "verify-full") | ("sslrootcert", "system") => {
                self.mode = Some(Mode::VerifyFull)
            }
            ("sslmode", _) => {
                return Err(malformed(
                    "sslmode is disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
            ("sslrootcert", path) => self.authorities = Some(path.into()),
            ("sslcert", path) => self.certificate = Some(path.into()),
            ("sslkey", path) => self.key = Some(path.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn relative_to(&self, folder: &Path) -> Self {
        let [authorities, certificate, key] = [&self.authorities, &self.certificate, &self.key]
            .map(|path| path.as_ref().map(|path| folder.join(path)));
        Self { mode: self.mode, authorities, certificate, key }
    }

    pub fn mode(&self) -> SslMode {
        match self.mode {
            Some(Mode::Disable) => SslMode::Disable,
            Some(Mode::Prefer) | None => SslMode::Prefer,
            Some(_) => SslMode::Require,
        }
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        #[expect(deprecated, reason = "the post-quantum provider is a far longer C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            authorities: self.authorities()?,
            checks_name: self.mode == Some(Mode::VerifyFull),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::internal(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let private = PrivateKeyDer::from_pem_file(key).map_err(|e| unusable(key, e))?;
                let chain = certificates(certificate)?;
                builder.with_client_auth_cert(chain, private).map_err(|e| unusable(key, e))?
            }
            _ => return Err(malformed("sslcert and sslkey need each other")),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// Whom to trust, or `None` to encrypt without checking who answers.
    fn authorities(&self) -> Result<Option<Vec<CertificateDer<'static>>>> {
        Ok(match &self.authorities {
            Some(path) if self.mode != Some(Mode::Disable) => Some(certificates(path)?),
            None if self.mode >= Some(Mode::VerifyCa) => {
                Some(rustls_native_certs::load_native_certs().certs)
            }
            _ => None,
        })
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let certificates: Vec<_> = certificates.map_err(|error| unusable(path, error))?;
    if certificates.is_empty() {
        Err(unusable(path, "it holds no PEM certificate"))
    } else {
        Ok(certificates)
    }
}

fn unusable(path: &Path, why: impl Display) -> Error {
    Error::config(format!("cannot use {} for TLS: {why}", path.display()))
}

/// rustls has only the strictest of libpq's three degrees of checking.
#[derive(Debug)]
struct Verifier {
    authorities: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(authorities) = &self.authorities {
            let parsed = ParsedCertificate::try_from(server)?;
            // A self-signed certificate that is itself trusted needs no chain, and has none.
            if !authorities.contains(server) {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(authorities.iter().cloned());
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &roots,
                    chain,
                    now,
                    self.algorithms.all,
                )?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
