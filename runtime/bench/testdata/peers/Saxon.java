import java.io.*;
import java.lang.management.*;
import java.nio.file.*;
import java.util.Arrays;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.*;

// Prints the CPU nanoseconds that one warm transformation takes: Saxon.java XSL INPUT EXPECTED.
public class Saxon {
  static final long SECOND = 1_000_000_000L;

  public static void main(String[] args) throws Exception {
    Processor processor = new Processor(false);
    XsltExecutable stylesheet = processor.newXsltCompiler().compile(new StreamSource(new File(args[0])));
    byte[] input = Files.readAllBytes(Path.of(args[1]));
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    long best = Long.MAX_VALUE;
    for (int round = 0; round < 10; round++) { // the first rounds warm the compiler
      long start = clock.getCurrentThreadCpuTime(), count = 0;
      do {
        for (int i = 0; i < 20; i++, count++) {
          output.reset();
          stylesheet.load30().applyTemplates(new StreamSource(new ByteArrayInputStream(input)), processor.newSerializer(output));
        }
      } while (clock.getCurrentThreadCpuTime() - start < SECOND);
      best = Math.min(best, (clock.getCurrentThreadCpuTime() - start) / count);
    }
    if (!Arrays.equals(output.toByteArray(), Files.readAllBytes(Path.of(args[2])))) {
      throw new IllegalStateException("the output is not the expected one");
    }
    System.out.println(best);
  }
}
