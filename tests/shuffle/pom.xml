<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- The root is not the parent: these jars keep the versions that they were released with. -->
  <parent>
    <groupId>dev.bobbin</groupId>
    <artifactId>bobbin-versions</artifactId>
    <version>0.1.0</version>
    <relativePath>../../versions/pom.xml</relativePath>
  </parent>
  <artifactId>bobbin-tests-shuffle</artifactId>
  <packaging>pom</packaging>
  <description>Spark's external shuffle service, which a worker loads in the tests.</description>

  <properties>
    <shuffle.version>3.5.5</shuffle.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-network-yarn_2.12</artifactId>
      <version>${shuffle.version}</version>
    </dependency>
    <!-- Spark's distribution has these two in one jar. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-network-shuffle_2.12</artifactId>
      <version>${shuffle.version}</version>
      <exclusions>
        <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/jars</outputDirectory>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
