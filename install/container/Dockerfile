# From the top of the source tree: docker build -f install/container/Dockerfile -t etlrelay .
FROM debian:12-slim AS build
WORKDIR /source
# Debian 12 has no gcc-16 package. micromamba needs the CA certificates.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY install/check_compiler.sh install/conda_gcc.sh install/packages.sh install/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && install/conda_gcc.sh /opt/gcc-16
ENV PATH=/opt/gcc-16/bin:$PATH
RUN install/packages.sh build deb
COPY . .
RUN make deb

FROM debian:12-slim
# The package makes the user, the spool's folder and a configuration that prints every notice.
RUN --mount=from=build,source=/source/build,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends systemd-standalone-sysusers /packages/etlrelay_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER etlrelay
VOLUME /var/lib/etlrelay
EXPOSE 8377
ENTRYPOINT ["etlrelay"]
CMD ["run"]
