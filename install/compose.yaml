# UNTESTED: no container engine has run this. From the checkout: docker compose -f install/compose.yaml up
#
# Every account on the host can reach these ports, and act under any name. Never publish them beyond 127.0.0.1.
name: tusk

services:
  tusk:
    build:
      context: ..
      dockerfile: install/Dockerfile
    init: true
    # The servers listen on the container's interfaces, and still call themselves localhost, as the host does.
    command:
      - up
      - -Dtusk.trusted.networks=172.29.87.0/28
      - -Ddfs.namenode.rpc-bind-host=0.0.0.0
      - -Ddfs.namenode.http-bind-host=0.0.0.0
      - -Ddfs.datanode.hostname=localhost
      - -Ddfs.datanode.address=0.0.0.0:9866
      - -Ddfs.datanode.ipc.address=0.0.0.0:9867
      - -Ddfs.datanode.http.address=0.0.0.0:9864
      - -Dyarn.resourcemanager.bind-host=0.0.0.0
      - -Dmapreduce.jobhistory.bind-host=0.0.0.0
    ports:
      - 127.0.0.1:8020:8020 # the NameNode
      - 127.0.0.1:9870:9870 # its pages, and WebHDFS
      - 127.0.0.1:9864:9864 # WebHDFS's data
      - 127.0.0.1:9866:9866 # blocks
      - 127.0.0.1:9867:9867 # the DataNode's RPC
      - 127.0.0.1:8032:8032 # the ResourceManager
      - 127.0.0.1:8088:8088 # its pages
      - 127.0.0.1:19888:19888 # jobs' pages
    volumes:
      - data:/var/lib/tusk

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.87.0/28

volumes:
  data:
