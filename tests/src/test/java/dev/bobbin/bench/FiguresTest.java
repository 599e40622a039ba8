package dev.bobbin.bench;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FiguresTest {
  @Test
  void afterOneRoundEveryRowIsOfTheFasterStockSetUp() {
    Figures figures = new Figures();
    figures.add("Load: rate", Contender.BOBBIN, 400);
    figures.add("Load: rate", Contender.STOCK_DEFAULTS, 100);
    figures.add("Load: rate", Contender.STOCK_SYNCHRONOUS, 200);
    figures.add("Load: RSS", Contender.BOBBIN, 30);
    figures.add("Load: RSS", Contender.STOCK_DEFAULTS, 90);
    figures.add("Load: RSS", Contender.STOCK_SYNCHRONOUS, 60);

    assertThat(figures.keepFasterStock("Load", "Load: rate"))
        .isEqualTo(Contender.STOCK_SYNCHRONOUS);
    assertThat(figures.table())
        .contains("| Load: rate | 200 | 400 | 2.00 |", "| Load: RSS | 60.0 | 30.0 | 0.50 |");
  }
}
