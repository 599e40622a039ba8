package dev.bobbin.gateway.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import org.junit.jupiter.api.Test;

class UiProxyTest {
  @Test
  void pathsGoAfterTheTrackingUrlsAndComeBackWithoutIt() {
    URI tez = URI.create("http://host:1/ui/?a=1");
    assertThat(UiProxy.within(tez, "/", null)).isEqualTo("http://host:1/ui/?a=1");
    assertThat(UiProxy.within(tez, "/ws/v2", "b=2")).isEqualTo("http://host:1/ui/ws/v2?a=1&b=2");
    assertThat(UiProxy.within(URI.create("http://host:1"), "", null)).isEqualTo("http://host:1/");
    assertThat(UiProxy.relocated("http://host:1/ui/dag?x", tez, "/proxy/app", ""))
        .isEqualTo("/proxy/app/dag?x");
    assertThat(UiProxy.relocated("/uis", tez, "/proxy/app", "")).isEqualTo("/proxy/app/uis");
    assertThat(UiProxy.relocated("http://other/ui/", tez, "/proxy/app", ""))
        .isEqualTo("http://other/ui/");
  }

  @Test
  void aLinkGetsThePrefixOnceWhereverThePageIsCut() throws IOException {
    String base = "/proxy/application_1_0001";
    for (int before = 0; before <= 2 * base.length(); before++) {
      String page = "x".repeat((64 << 10) - before) + base + "é" + base + "y".repeat(1 << 17);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      UiProxy.relayPage(new ByteArrayInputStream(page.getBytes(UTF_8)), out, base, "/ui/t");
      assertThat(out.toString(UTF_8)).isEqualTo(page.replace(base, "/ui/t" + base));
    }
  }
}
