/** A library of {@link BothApis}, in a jar of its own. */
public class Shout {
  public static String of(String text) {
    return text.toUpperCase();
  }
}
