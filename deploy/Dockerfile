# One image for the manager and its workers, which must have the same job file and release.
# From the repository's root: docker build -f deploy/Dockerfile -t chunkwise-stock:1 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --features kubernetes

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/chunkwise /usr/local/bin/
WORKDIR /job
COPY deploy/job.toml deploy/pod.yaml ./
USER 65532:65532
ENTRYPOINT ["chunkwise"]
