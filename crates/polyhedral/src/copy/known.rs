//! The functions of the C and C++ libraries that are known to return, and to reach the program's
//! memory and code only through the pointers that they are given.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Each of these also has variants that end in `f` and `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos carg casin catan cbrt ccos \
    ccosh ceil cexp cimag clog conj copysign cos cosh cpow creal csin csinh csqrt ctan ctanh erf \
    erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp hypot ilogb isinf \
    isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan \
    nearbyint nextafter pow remainder remquo rint round scalbn sin sincos sinh sqrt tan tanh \
    tgamma trunc y0 y1 yn __finite __fpclassify __isinf __isnan __signbit";

const C: &str = "abs labs llabs div ldiv lldiv ffs ffsl atof atoi atol atoll strtod strtof \
    strtold strtol strtoll strtoul strtoull strtoimax strtoumax rand rand_r srand random srandom \
    drand48 erand48 lrand48 mrand48 srand48 qsort qsort_r bsearch getenv setenv unsetenv atexit \
    posix_memalign getopt getopt_long getopt_long_only setlocale localeconv isalnum isalpha \
    isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit \
    tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location htonl \
    htons ntohl ntohs bcmp bcopy bzero explicit_bzero memchr memcmp memcpy memmem memmove mempcpy \
    memrchr memset stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup \
    strerror strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep \
    strspn strstr strtok strtok_r wcslen wcscmp wmemcpy wmemset mbstowcs wcstombs basename \
    dirname printf fprintf dprintf sprintf snprintf asprintf vprintf vfprintf vdprintf vsprintf \
    vsnprintf vasprintf scanf fscanf sscanf vscanf vfscanf vsscanf puts fputs putc fputc putchar \
    getc fgetc getchar fgets getline getdelim ungetc fread fwrite fopen fdopen freopen fmemopen \
    fclose fflush feof ferror clearerr fileno fseek fseeko ftell ftello rewind fgetpos fsetpos \
    setbuf setvbuf perror remove rename tmpfile mkstemp flockfile funlockfile __uflow __overflow \
    warn warnx open creat close read write pread pwrite lseek stat fstat lstat access unlink \
    mkdir rmdir chdir getcwd isatty fsync ftruncate opendir readdir closedir pipe dup dup2 time \
    clock clock_gettime clock_getres gettimeofday difftime mktime localtime localtime_r gmtime \
    gmtime_r strftime ctime asctime times getrusage timespec_get sleep usleep nanosleep getpid \
    getuid getpagesize sysconf sched_yield signal sigaction sigemptyset sigaddset pthread_create \
    pthread_join pthread_detach pthread_self pthread_equal pthread_once pthread_attr_init \
    pthread_attr_destroy pthread_attr_setdetachstate pthread_attr_setstacksize pthread_mutex_init \
    pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock \
    pthread_cond_init pthread_cond_destroy pthread_cond_wait pthread_cond_timedwait \
    pthread_cond_signal pthread_cond_broadcast pthread_barrier_init pthread_barrier_destroy \
    pthread_barrier_wait pthread_key_create pthread_getspecific pthread_setspecific sem_init \
    sem_destroy sem_wait sem_post __muldc3 __mulsc3 __divdc3 __divsc3 __dynamic_cast \
    __gxx_personality_v0 __gcc_personality_v0 __cxa_atexit __cxa_thread_atexit \
    __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __cxa_allocate_exception \
    __cxa_free_exception __cxa_begin_catch __cxa_end_catch __cxa_get_exception_ptr";

/// The classes and functions in `std` that libstdc++ and libc++ compile into themselves.
const CPP: &str = "allocator basic_filebuf basic_fstream basic_ifstream basic_ios basic_iostream \
    basic_istream basic_istringstream basic_ofstream basic_ostream basic_ostringstream \
    basic_streambuf basic_string basic_stringbuf basic_stringstream char_traits ctype endl flush \
    getline ios_base ios_base_library_init iostream istream locale ostream string operator \
    use_facet chrono exception bad_alloc logic_error runtime_error invalid_argument length_error \
    out_of_range thread random_device __basic_file __ostream_insert _Hash_bytes _Rb_tree_increment \
    _Rb_tree_decrement _Rb_tree_insert_and_rebalance _Rb_tree_rebalance_for_erase __detail";

/// The words of a demangled name that are no names of the program's own.
const BUILT_IN: &str = "bool char wchar_t short int long unsigned signed float double void const";

type Words = LazyLock<FxHashSet<&'static str>>;

pub fn is_c_function(name: &str) -> bool {
    static FUNCTIONS: Words = Words::new(|| C.split(' ').chain(MATH.split(' ')).collect());
    // glibc's headers rename some functions.
    let prefixes = ["__isoc99_", "__isoc23_", "__"];
    let plain = prefixes.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    let suffixes = ["_chk", "_unlocked", "64"];
    let plain = suffixes.iter().find_map(|it| plain.strip_suffix(it)).unwrap_or(plain);
    let is_math = |it: &str| MATH.split(' ').any(|known| known == it);
    FUNCTIONS.contains(name)
        || FUNCTIONS.contains(plain)
        || name.strip_suffix(['f', 'l']).is_some_and(is_math)
}

/// A program may specialize a template of `std` only for a type of its own, so a name that mentions
/// nothing outside `std` is the library's.
pub fn is_cpp_function(demangled: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut path = demangled.split(|c: char| !is_word(c)).filter(|it| !it.is_empty());
    let is_scope = |it: &str| ["std", "__cxx11", "__1"].contains(&it);
    let is_built_in = |it: &str| BUILT_IN.split(' ').any(|known| known == it);
    let owner = path.find(|it| !is_scope(it) && !is_built_in(it));
    let is_standard = |name: &str| {
        name.is_empty()
            || is_built_in(name)
            || ["std::", "::", "__gnu_cxx::", ":"].iter().any(|it| name.starts_with(it))
    };
    // A destructor's name follows its `~`.
    demangled.split(|c: char| !is_word(c) && c != ':' && c != '~').all(is_standard)
        && owner.is_some_and(|owner| CPP.split(' ').any(|known| known == owner))
}

/// Whether assembly is known to compute only with its operands.
pub fn is_plain_assembly(text: &str) -> bool {
    const MNEMONICS: &str = "nop pause rdtsc rdtscp cpuid lfence mfence sfence inc dec add sub neg \
        not and or xor mov bswap rol ror shl shr sar imul mul bsf bsr popcnt";
    let is_plain = |statement: &str| {
        let (mnemonic, operands) = statement.split_once(' ').unwrap_or((statement, ""));
        let is = |known: &str| {
            mnemonic == known || mnemonic.strip_suffix(['b', 'w', 'l', 'q']) == Some(known)
        };
        let is_operand = |it: &str| {
            let number = it.trim_start_matches(['$', '{']);
            it.is_empty() || it.starts_with('$') && number.starts_with(|c: char| c.is_ascii_digit())
        };
        MNEMONICS.split(' ').any(is)
            && !operands.contains(['(', '['])
            && operands.split(',').map(str::trim).all(is_operand)
    };
    let text = text.replace("\\0A", ";").replace("\\09", " ");
    text.split(';').map(str::trim).filter(|it| !it.is_empty()).all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_functions_are_known() {
        for name in ["printf", "__isoc99_scanf", "__printf_chk", "sqrtf", "fopen64", "__cxa_atexit"]
        {
            assert!(is_c_function(name), "{name}");
        }
        for name in ["execvpe", "pthread_testcancel", "system", "mmap", "putsf", "cxa_atexit"] {
            assert!(!is_c_function(name), "{name}");
        }
    }

    #[test]
    fn a_specialization_for_a_users_type_is_not_the_librarys() {
        assert!(is_cpp_function("std::ostream::operator<<(int)"));
        assert!(is_cpp_function("std::ios_base::Init::~Init()"));
        assert!(!is_cpp_function("std::hash<K>::operator()(K) const"));
        assert!(!is_cpp_function("std::allocator<my::K>::allocate(unsigned long)"));
        assert!(!is_cpp_function("std::quick_exit(int)"));
    }
}
