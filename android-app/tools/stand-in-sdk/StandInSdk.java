// Writes the few files that the Android Gradle plugin reads from an SDK, from Robolectric's framework jar and the JDK.
// Arguments: the framework jar, the output directory, the API level, and the version of the build tools.

import static java.lang.reflect.AccessFlag.*;

import java.lang.classfile.*;

/** The plugin checks that these exist but runs none: it takes aapt2, D8 and the signer from Maven. */
static final String BUILD_TOOLS = """
    aapt aapt2 aidl dexdump zipalign split-select llvm-rs-cc bcc_compat lld-bin/lld arm-linux-androideabi-ld
    aarch64-linux-android-ld i686-linux-android-ld x86_64-linux-android-ld mipsel-linux-android-ld
    renderscript/include renderscript/clang-include""";

static final String PLATFORM_PACKAGE = """
    <common:repository xmlns:common="http://schemas.android.com/repository/android/common/02"
        xmlns:sdk="http://schemas.android.com/sdk/android/repo/repository2/03"
        xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
      <localPackage path="platforms;android-%1$s.0">
        <type-details xsi:type="sdk:platformDetailsType">
          <api-level>%1$s.0</api-level><base-extension>true</base-extension><layoutlib api="15"/>
        </type-details>
        <revision><major>1</major></revision>
        <display-name>Stand-in platform</display-name>
      </localPackage>
    </common:repository>""";

static final Pattern FRAMEWORK_CLASS = Pattern.compile(
    "(android|dalvik|javax|org/json|org/xmlpull|com/android/internal)/(?!.*\\$\\d).*\\.class");

/** In ct.sym, a top directory names the Java releases that its signatures belong to. B is release 11. */
static final Pattern JAVA_CLASS = Pattern.compile("\\w*B\\w*/java\\.(?:base|logging|sql|xml)/(.*)\\.sig");

void main(String[] arguments) throws IOException {
    var sdk = Path.of(arguments[1]);
    var apiLevel = arguments[2];
    var platform = Files.createDirectories(sdk.resolve("platforms/android-" + apiLevel + ".0"));
    var javaClasses = readJavaClasses();
    var androidEntries = readFramework(arguments[0]);
    androidEntries.putAll(javaClasses);
    writeJar(platform.resolve("android.jar"), androidEntries);
    writeJar(platform.resolve("core-for-system-modules.jar"), javaClasses);
    Files.writeString(platform.resolve("build.prop"), "ro.build.version.sdk=" + apiLevel + "\n");
    Files.writeString(platform.resolve("package.xml"), PLATFORM_PACKAGE.formatted(apiLevel));

    var tools = sdk.resolve("build-tools/" + arguments[3]);
    for (var name : BUILD_TOOLS.split("\\s+")) {
        Files.createDirectories(tools.resolve(name).getParent());
        Files.writeString(tools.resolve(name), "");
    }
    var platformTools = Files.createDirectories(sdk.resolve("platform-tools"));
    Files.writeString(platformTools.resolve("source.properties"), "Pkg.Revision=" + arguments[3] + "\n");
    writeJar(tools.resolve("core-lambda-stubs.jar"), Map.of());
    Files.writeString(tools.resolve("source.properties"), "Pkg.Revision=" + arguments[3] + "\n");
}

Map<String, byte[]> readJavaClasses() throws IOException {
    var classes = new TreeMap<String, byte[]>();
    try (var jar = new ZipFile(System.getProperty("java.home") + "/lib/ct.sym")) {
        for (var entry : jar.stream().toList()) {
            var match = JAVA_CLASS.matcher(entry.getName());
            if (match.matches() && !match.group(1).equals("module-info")) {
                classes.put(match.group(1) + ".class", createStub(jar.getInputStream(entry).readAllBytes()));
            }
        }
    }
    return classes;
}

Map<String, byte[]> readFramework(String path) throws IOException {
    var entries = new TreeMap<String, byte[]>();
    try (var jar = new ZipFile(path)) {
        for (var entry : jar.stream().toList()) {
            var name = entry.getName();
            if (name.equals("resources.arsc") || name.equals("AndroidManifest.xml")) {
                entries.put(name, jar.getInputStream(entry).readAllBytes());
            } else if (FRAMEWORK_CLASS.matcher(name).matches()) {
                entries.put(name, createStub(jar.getInputStream(entry).readAllBytes()));
            }
        }
    }
    return entries;
}

/** Returns the class with only its visible members, and bodies that throw, as in the SDK's android.jar. */
byte[] createStub(byte[] classBytes) {
    var classFile = ClassFile.of(
        ClassFile.ConstantPoolSharingOption.NEW_POOL, ClassFile.StackMapsOption.DROP_STACK_MAPS);
    var model = classFile.parse(classBytes);
    return classFile.transformClass(model, (builder, element) -> {
        switch (element) {
            case FieldModel field when !isVisible(field.flags()) || isSystemApi(field) -> {}
            case MethodModel method when !isVisible(method.flags()) -> {}
            case MethodModel method when !method.flags().has(ABSTRACT) && !method.flags().has(NATIVE) ->
                builder.transformMethod(method, MethodTransform.dropping(CodeModel.class::isInstance).andThen(
                    MethodTransform.endHandler(stub -> stub.withCode(code -> writeBody(code, model, method)))));
            default -> builder.with(element);
        }
    });
}

/** The JVM's verifier requires a constructor to call one of the superclass, but does not check that it exists. */
void writeBody(CodeBuilder code, ClassModel owner, MethodModel method) {
    if (method.methodName().equalsString("<init>") && owner.superclass().isPresent()) {
        code.aload(0).invokespecial(owner.superclass().get().asSymbol(), "<init>", ConstantDescs.MTD_void);
    }
    code.aconst_null().athrow();
}

boolean isVisible(AccessFlags flags) {
    return flags.has(PUBLIC) || flags.has(PROTECTED);
}

/** Kotlin would bind a property to such a field, which apps cannot access, instead of to its public getter. */
boolean isSystemApi(FieldModel field) {
    return field.findAttribute(Attributes.runtimeVisibleAnnotations()).stream()
        .flatMap(attribute -> attribute.annotations().stream())
        .anyMatch(annotation -> annotation.classSymbol().displayName().equals("SystemApi"));
}

void writeJar(Path path, Map<String, byte[]> entries) throws IOException {
    try (var jar = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(path)))) {
        jar.setLevel(Deflater.BEST_SPEED);
        for (var entry : entries.entrySet()) {
            jar.putNextEntry(new ZipEntry(entry.getKey()));
            jar.write(entry.getValue());
        }
    }
}
