<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.bobbin</groupId>
    <artifactId>bobbin</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>bobbin-gateway</artifactId>
  <description>YARN's RPC servers, tokens and HTTP, translated to actor messages.</description>

  <dependencies>
    <dependency>
      <groupId>dev.bobbin</groupId>
      <artifactId>bobbin-cluster-config</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
