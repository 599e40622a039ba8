package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.doctor.Doctor;
import dev.bobbin.cli.doctor.Findings;
import dev.bobbin.cli.server.ClientConf;
import dev.bobbin.cli.server.Deployment;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.settings.Settings;
import dev.bobbin.settings.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description =
        "Say what each setting becomes, and check reachability, clocks, the database and the scheduler.")
final class DoctorCommand implements Callable<Integer> {
  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Option(
      names = "--offline",
      description = "Only report on the configuration, and contact no server.")
  private boolean offline;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Findings findings = new Findings();
    Doctor doctor = new Doctor(findings);
    Optional<Path> conf = cluster.configuration();
    if (offline && conf.isEmpty()) {
      throw new SetupException("--offline needs a configuration. Name one with --conf.");
    }
    // What Bobbin itself wrote for clients needs no explaining.
    boolean generated =
        conf.flatMap(ClientConf::writtenBy).isPresent()
            || conf.flatMap(Deployment::tokenBeside).isPresent();
    if (conf.isPresent() && !generated && !doctor.explainSettings(conf.get())) {
      return 1;
    }
    Optional<Settings> settings = conf.flatMap(doctor::checkConfiguration);
    if (!generated) {
      settings.ifPresent(site -> doctor.checkStart(site, conf.orElseThrow()));
    }
    if (!offline && (conf.isEmpty() || settings.isPresent())) {
      settings.ifPresent(doctor::checkDatabase);
      try (Connection connection = cluster.connect(new Screen())) {
        doctor.checkManagers(connection);
        if (connection.hasProof()) {
          doctor.checkWorkers(connection::nodes);
        }
      }
    }
    return findings.problems() == 0 ? 0 : 1;
  }
}
