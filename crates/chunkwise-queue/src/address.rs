//! The URL of an AMQP broker. No message here quotes one, since it may hold a password.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{Error, Result};
use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

#[derive(Clone)]
pub(crate) struct Address {
    scheme: String,
    /// A user and a password.
    pub credentials: Option<(String, String)>,
    pub host: String,
    pub port: u16,
    /// Without its first slash.
    pub path: String,
    /// Those that are not about TLS.
    pub options: Vec<(String, String)>,
    pub tls: Option<Tls>,
}

#[derive(Clone, Default)]
pub(crate) struct Tls {
    /// Without it, the system's authorities are the trusted ones.
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Address {
    /// Reads what follows `://`. A scheme that ends in `s` has TLS.
    pub fn parse(scheme: &str, rest: &str) -> Result<Self> {
        let (credentials, rest) = match rest.rsplit_once('@') {
            Some((credentials, _)) if credentials.contains(['/', '?']) => {
                return Err(malformed(
                    "write `/`, `?` and `@` in a password or option as %2F, %3F and %40",
                ));
            }
            Some((credentials, rest)) => {
                let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
                (Some((decoded(user)?, decoded(password)?)), rest)
            }
            None => (None, rest),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (server, path) = rest.split_once('/').unwrap_or((rest, ""));
        let mut tls = scheme.ends_with('s').then(Tls::default);
        let (host, port) = match server.rsplit_once(':').filter(|_| !server.ends_with(']')) {
            Some((host, port)) => {
                (host, port.parse().map_err(|_| malformed("its port is no number"))?)
            }
            None => (server, if tls.is_some() { 5671 } else { 5672 }),
        };
        if host.is_empty() || host.contains([',', ' ']) {
            return Err(malformed("it must name one host"));
        }
        let mut options = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) =
                option.split_once('=').ok_or_else(|| malformed("an option lacks its `=`"))?;
            match (key, &mut tls) {
                ("sslrootcert", Some(tls)) => tls.authorities = Some(decoded(value)?.into()),
                ("sslcert", Some(tls)) => tls.certificate = Some(decoded(value)?.into()),
                ("sslkey", Some(tls)) => tls.key = Some(decoded(value)?.into()),
                ("sslrootcert" | "sslcert" | "sslkey", None) => {
                    return Err(malformed(&format!("{key} needs the scheme {scheme}s")));
                }
                _ => options.push((key.to_owned(), decoded(value)?)),
            }
        }
        if tls.as_ref().is_some_and(|tls| tls.certificate.is_some() != tls.key.is_some()) {
            return Err(malformed("sslcert and sslkey need each other"));
        }
        let (scheme, host) = (scheme.to_owned(), host.trim_matches(['[', ']']).to_owned());
        Ok(Self { scheme, credentials, host, port, path: decoded(path)?, options, tls })
    }

    pub fn relative_to(&self, folder: &Path) -> Self {
        let tls = self.tls.as_ref().map(|tls| {
            let [authorities, certificate, key] = [&tls.authorities, &tls.certificate, &tls.key]
                .map(|path| path.as_ref().map(|path| folder.join(path)));
            Tls { authorities, certificate, key }
        });
        Self { tls, ..self.clone() }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scheme, host, port, path, .. } = self;
        let user =
            self.credentials.as_ref().map(|(user, _)| format!("{user}@")).unwrap_or_default();
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let slash = if path.is_empty() { "" } else { "/" };
        write!(f, "{scheme}://{user}{host}:{port}{slash}{}", path.replace('/', "%2F"))
    }
}

impl Tls {
    /// It always checks the server's certificate and name.
    pub fn config(&self) -> Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.authorities {
            Some(path) => certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        #[expect(deprecated, reason = "the post-quantum provider is a far longer C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::internal(error.to_string()))?
            .with_root_certificates(roots);
        let Some((certificate, key)) = self.certificate.as_ref().zip(self.key.as_ref()) else {
            return Ok(builder.with_no_client_auth());
        };
        let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, error))?;
        builder
            .with_client_auth_cert(certificates(certificate)?, private)
            .map_err(|error| unusable(key, error))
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

fn decoded(text: &str) -> Result<String> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| malformed("it is not UTF-8"))?.into())
}

pub(crate) fn malformed(why: &str) -> Error {
    Error::config(format!("the broker's URL is malformed: {why}"))
        .with_hint("write SCHEME://USER:PASSWORD@HOST:PORT?OPTION=VALUE")
}
