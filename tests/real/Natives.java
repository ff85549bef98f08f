import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads libraries as JavaCPP does: each from the class path if it is there, the glue last. */
public class Natives {
    static native int version();

    public static void main(String[] arguments) throws Exception {
        for (String name : arguments[1].split(" ")) {
            InputStream content = ClassLoader.getSystemResourceAsStream("org/bytedeco/cuda/linux-x86_64/" + name);
            if (content == null)
                continue;
            Path file = Path.of(arguments[0], name);
            Files.copy(content, file);
            System.load(file.toString());
        }
        System.out.println(version());
    }
}
