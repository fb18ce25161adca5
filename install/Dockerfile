# UNTESTED: no container engine has built or run this. From the checkout: docker build -f install/Dockerfile -t tusk .
FROM rust:1.95-bookworm AS build
COPY . /source
RUN mkdir /unpacked && tar -xf "$(/source/install/archive)" -C /unpacked --strip-components=1

FROM debian:bookworm-slim
COPY --from=build /unpacked /usr/local
RUN useradd --create-home tusk && install -d -o tusk -m 700 /var/lib/tusk
USER tusk
WORKDIR /home/tusk
ENV XDG_DATA_HOME=/var/lib
VOLUME /var/lib/tusk
ENTRYPOINT ["tusk"]
# Nothing outside the container may connect. compose.yaml has the settings that let the host in.
CMD ["up"]
