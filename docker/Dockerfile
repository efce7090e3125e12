# From the repository's root: docker build -f docker/Dockerfile --target worker-rocm -t tunefarm-worker-rocm .
# The targets are coordinator, worker-rocm and worker-cuda. A worker's base needs glibc 2.34 and g++ 12's libstdc++.
ARG ROCM_IMAGE=rocm/dev-ubuntu-24.04:6.4.1
# A devel image, because half and bfloat16 need the toolkit's headers.
ARG CUDA_IMAGE=nvidia/cuda:12.6.3-devel-ubuntu24.04

FROM debian:12 AS build
WORKDIR /source
COPY . .
# The folders are there so that a new volume takes their owner.
RUN scripts/bundle \
    && mkdir -p /image/opt /image/var/lib/tunefarm/keys /image/var/lib/tunefarm/spool \
    && tar -C /image/opt -xf build/tunefarm-bundle.tar.xz \
    && install -m 755 docker/probe /image/opt/tunefarm/bin/tunefarm-probe

# It also serves for `submit`, `status`, `keys` and `export`.
FROM debian:12-slim AS coordinator
COPY --from=build /image/opt /opt
COPY --from=build --chown=10001:10001 /image/var/lib/tunefarm /var/lib/tunefarm
RUN useradd --uid 10001 --home-dir /var/lib/tunefarm tunefarm
ENV PATH=/opt/tunefarm/bin:$PATH
USER 10001
WORKDIR /var/lib/tunefarm
EXPOSE 5555
ENTRYPOINT ["tunefarm"]
CMD ["coordinator", "--listen", "tcp://0.0.0.0:5555"]

FROM ${ROCM_IMAGE} AS worker-rocm
COPY --from=build /image/opt /opt
COPY --from=build --chown=10001:10001 /image/var/lib/tunefarm /var/lib/tunefarm
RUN useradd --uid 10001 --home-dir /var/lib/tunefarm tunefarm
ENV PATH=/opt/tunefarm/bin:$PATH
USER 10001
WORKDIR /var/lib/tunefarm
ENTRYPOINT ["tunefarm"]
CMD ["doctor"]

FROM ${CUDA_IMAGE} AS worker-cuda
COPY --from=build /image/opt /opt
COPY --from=build --chown=10001:10001 /image/var/lib/tunefarm /var/lib/tunefarm
RUN useradd --uid 10001 --home-dir /var/lib/tunefarm tunefarm
ENV PATH=/opt/tunefarm/bin:$PATH
USER 10001
WORKDIR /var/lib/tunefarm
ENTRYPOINT ["tunefarm"]
CMD ["doctor"]
